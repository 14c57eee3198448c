! In an independent loop, a pure function from another file reads the element that the same iteration just wrote.
module state
  implicit none
  integer, parameter :: n = 100
  integer :: a(n)
  !$acc declare create(a)
contains
  pure integer function current(i)
    !$acc routine seq
    integer, value :: i
    current = a(i)
  end function
end module

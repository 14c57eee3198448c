! A pure function from another file reads the module array that a kernels loop writes.
module state
  implicit none
  integer, parameter :: n = 100000
  integer :: a(0:n)
  !$acc declare create(a)
contains
  pure integer function previous(i)
    !$acc routine seq
    integer, intent(in) :: i
    previous = a(i - 1)
  end function
end module

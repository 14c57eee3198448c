! A callee allocates a component that had no memory.
! a GPU stops: allocates or deallocates 'x' or a component of it
program p
  implicit none
  type box
    integer, allocatable :: v(:)
  end type
  type(box) :: x(3)
  integer :: i
  !$acc parallel loop
  do i = 1, 3
    call fill(x(i), i)
  end do
  if (any(x(3)%v /= [3, 3])) error stop
  print '(a)', 'ok'
contains
  subroutine fill(one, value)
    type(box) :: one
    integer, value :: value
    one%v = [value, value]
  end subroutine
end

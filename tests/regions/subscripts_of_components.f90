! The way to a component follows subscripts that are newer on the device, or that the region changes under another name.
module levels
  implicit none
  type :: level
    integer, allocatable :: v(:)
  end type
  type(level) :: w(3)
  integer :: current = 1
contains
  subroutine step()
    !$acc kernels
    w(current)%v = w(current)%v + 10
    !$acc end kernels
    call advance()
  end subroutine

  subroutine advance()
    !$acc kernels async(1)
    current = current + 1
    !$acc end kernels
    !$acc wait
  end subroutine
end module

program main
  use levels
  implicit none
  integer, target :: j
  integer, pointer :: other
  integer :: i

  do i = 1, 3
    allocate(w(i)%v(2), source=2)
  end do
  !$acc data copy(current)
  call step()
  call step()
  !$acc end data
  if (any([(w(i)%v(2), i = 1, 3)] /= [12, 12, 2])) error stop 1

  other => j
  j = 1
  !$acc kernels copy(w, w(1)%v, w(3)%v)
  other = 3
  w(j)%v(1) = 31
  !$acc end kernels
  if (any([(w(i)%v(1), i = 1, 3)] /= [12, 12, 31])) error stop 2
  print '(a)', 'ok'
end program

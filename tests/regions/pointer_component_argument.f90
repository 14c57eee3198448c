! A function reads, through a pointer component of its argument, the array that a kernels loop writes.
module m
  implicit none
  type view
    integer, pointer :: p(:)
  end type
contains
  integer function at(v, i)
    !$acc routine seq
    type(view), intent(in) :: v
    integer, intent(in) :: i
    at = v%p(i)
  end function
end module
program p
  use m
  implicit none
  integer, parameter :: n = 100000
  integer, target :: a(n)
  type(view) :: v
  integer :: i
  a = 1
  v%p => a
  !$acc data copy(a) copyin(v, v%p)
  !$acc kernels
  do i = 2, n
    a(i) = at(v, i - 1) + 1
  end do
  !$acc end kernels
  !$acc end data
  if (a(n) /= n) then; print *, a(n); error stop; end if
  print '(a)', 'ok'
end

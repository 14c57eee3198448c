! Standard Fortran reaches all that it has allocated, and directives that count on copies keep their results.
! flags: -stdpar
module laws
  implicit none
  real, allocatable :: coefficients(:)
  real :: offset
contains
  pure real function law(i)
    integer, intent(in) :: i
    law = coefficients(i) + offset
  end function
end module

program concurrent_managed
  use laws
  implicit none
  type :: patch
    real, allocatable :: q(:)
  end type
  type(patch) :: p(4)
  real, allocatable :: buffer(:), sums(:)
  integer :: b, i
  coefficients = [(i, i = 1, 30)]
  offset = 0.5
  do b = 1, 4
    allocate (p(b)%q(30), source=real(b))
  end do
  do concurrent (b = 1:4, i = 1:30)
    p(b)%q(i) = p(b)%q(i)*law(i)
  end do
  if (any([(any(p(b)%q /= b*(coefficients + 0.5)), b = 1, 4)])) error stop 1

  allocate (buffer(8), sums(8), source=0.0)
  !$acc data create(buffer) copy(sums)
  do b = 1, 3
    buffer = b
    !$acc update device(buffer) async
    !$acc kernels async
    sums = sums + buffer
    !$acc end kernels
  end do
  !$acc wait
  !$acc end data
  if (any(sums /= 6)) error stop 2
  print '(a)', 'ok'
end program

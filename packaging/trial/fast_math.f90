! glibc has vector versions of the first two from 2.22, and of the others from 2.35.
program fast_math
  implicit none
  integer, parameter :: n = 1000
  real(8) :: x(n), y(n)
  integer :: i

  call random_number(x)
  !$acc parallel loop
  do i = 1, n
    y(i) = log(exp(x(i))) + atan(tan(x(i))) + erf(x(i)) + erfc(x(i))
  end do
  if (maxval(abs(y - 2 * x - 1)) > 1d-12) error stop 'the sums differ'
  print '(a)', 'ok'
end program

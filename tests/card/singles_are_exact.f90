! Quotients, roots and atomic sums of singles are the host's, down among the subnormal numbers.
program singles_are_exact
  implicit none
  integer, parameter :: n = 1000
  real :: a(n), b(n), quotient(n), inverse(n), root(n), inverse_root(n), product(n), least, total, kept
  integer :: i
  least = nearest(0.0, 1.0)
  a = [(scale(1 + 0.37*i, mod(7*i, 240) - 140), i = 1, n)]
  b = [(1 + 0.11*i, i = 1, n)]
  total = 0
  kept = 5*least
  !$acc parallel loop copy(total, kept)
  do i = 1, n
    quotient(i) = a(i)/b(i)
    inverse(i) = 1/b(i)
    root(i) = sqrt(a(i))
    inverse_root(i) = 1/sqrt(b(i))
    product(i) = a(i)*b(i)
    !$acc atomic
    total = total + least
    !$acc atomic
    kept = kept + 0*b(i)
  end do
  if (any(quotient /= a/b) .or. any(inverse /= 1/b)) error stop 1
  if (any(root /= sqrt(a)) .or. any(inverse_root /= 1/sqrt(b))) error stop 2
  if (any(product /= a*b)) error stop 3
  if (total /= n*least .or. kept /= 5*least) error stop 4
  print '(a)', 'ok'
end program

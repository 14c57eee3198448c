! An access outside the mapping would damage other data, so nothing runs after it.
program outside
  implicit none
  integer, parameter :: n = 100
  real :: a(n), b(n)
  integer :: i
  a = 1
  !$acc parallel loop copyin(a(2:n)) copyout(b)
  do i = 1, n
    b(i) = a(i) ! <- 'a(1)', which is outside
  end do
  error stop 'too far'
end program

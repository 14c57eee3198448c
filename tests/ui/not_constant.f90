program not_constant
  implicit none
  integer :: n
  integer, parameter :: primes(3) = [2, 3, 5]
  integer, parameter :: cells = n*2 ! <- is a variable
  integer, parameter :: large = 2**31 ! <- overflows
  integer, parameter :: fourth = primes(4) ! <- bounds
  integer, parameter :: endless = sum([(n, n = 1, huge(n))]) ! <- at most
  n = 3000000000 ! <- does not fit
  select case (n + cells)
  end select
  select case (n)
  case (1:5)
  case (5) ! <- overlaps
  end select
end program

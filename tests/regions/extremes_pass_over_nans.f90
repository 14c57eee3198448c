! A max or min reduction gives the extreme of the numbers, wherever NaNs lie among them.
program extremes_pass_over_nans
  use ieee_arithmetic
  implicit none
  integer, parameter :: n = 1000
  real(8) :: a(n), most, least
  integer :: i, gap
  do gap = 2, 9, 7
    a = [(-1 - mod(7*i, 101), i = 1, n)]
    a(1::gap) = ieee_value(most, ieee_quiet_nan)
    a(n) = a(1)
    a(500) = -0.5
    a(502) = -200
    most = -huge(most)
    least = huge(least)
    !$acc parallel loop reduction(max:most) reduction(min:least)
    do i = 1, n
      most = max(most, a(i))
      least = min(a(i), least)
    end do
    if (most /= -0.5 .or. least /= -200) error stop 1
  end do
  print '(a)', 'ok'
end program

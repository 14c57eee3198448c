! flags: -ffast-math
program parentheses_hold_under_fast_math
  implicit none
  real, volatile :: small = 1e-8, large = 1e8, fraction = 2.75
  real, parameter :: shifter = 12582912
  real :: a, b

  a = large
  b = small
  if ((a + b) - a /= 0) error stop 1
  a = fraction
  if ((a + shifter) - shifter /= 3) error stop 2
  print '(a)', 'ok'
end program

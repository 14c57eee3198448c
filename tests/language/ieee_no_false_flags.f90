! Arithmetic raises only the flags of its own operations, and rounds as the mode says, whatever the optimiser knows.
program ieee_no_false_flags
  use, intrinsic :: ieee_arithmetic
  implicit none
  character(60) :: text = '1 2 4 4*(1,0) 4*(2,0) 1e5 4 5'
  complex :: z(4), w(4), quotient(4)
  real :: v(3), x, rounded
  integer :: n, odd, large
  logical :: raised(3)

  read (text, *) v, z, w, x, n, odd
  call ieee_set_flag(ieee_all, .false.)
  if (sum(1/v) /= 1.75) error stop 1
  call ieee_get_flag(ieee_usual, raised)
  if (any(raised)) error stop 2
  call divide(z, w, quotient, n)
  if (any(quotient /= 0.5)) error stop 3
  call ieee_get_flag(ieee_usual, raised)
  if (any(raised)) error stop 4
  if (abs(x**n/1e20 - 1) > 1e-6 .or. abs(x**odd/1e25 - 1) > 1e-6) error stop 5
  if (abs(real((x*z(1))**odd)/1e25 - 1) > 1e-6) error stop 6
  call ieee_get_flag(ieee_usual, raised)
  if (any(raised)) error stop 7

  large = 2**24 + 3
  call ieee_set_rounding_mode(ieee_down)
  rounded = large
  call ieee_set_rounding_mode(ieee_nearest)
  if (int(rounded) /= large - 1) error stop 8
  print '(a)', 'ok'
contains
  subroutine divide(z, w, quotient, n)
    integer :: n
    complex :: z(n), w(n), quotient(n)
    quotient = z/w
  end subroutine
end program

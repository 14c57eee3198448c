! NaNs, signed zeros, branch cuts and extreme sizes give the same in a constant as when the program runs.
#define REALS [max(nan, 7d0), max(7d0, nan), min(nan, 7d0), maxval(gaps), minval(gaps), maxval(gaps, gaps > 9), \
  1d0*maxloc(gaps), 1d0*minloc(gaps(:1)), erfc_scaled(15*gaps(2:2)), erfc_scaled(gaps(2:2))]
#define CUTS [sqrt(z), log(z), asin(z), acos(z), atanh(z), acosh(z), tanh(z*400), z**z, z**(-3)]
#define OTHERS [big/big, big**(-1), (big - big)**z(1), asin(1/big), atan(1/big), asinh(1/big)]
#define BITS [bge(low, wide), bgt(wide, low), ble(low, -wide), blt(-wide, low)]
program special_constants
  implicit none
  real(8), parameter :: nan = transfer(-1_8, 1d0), gaps(4) = [nan, 2d0, nan, -3d0]
  complex(8), parameter :: z(*) = [(-2d0, 0d0), (-2d0, -0d0), (3d0, 4d0), (2d0, -0d0)], big = (3d200, 4d200)
  integer(1), parameter :: low = -1
  integer(8), parameter :: wide = 256
  real(8), parameter :: reals(*) = REALS
  complex(8), parameter :: cuts(*) = CUTS, others(*) = OTHERS
  logical, parameter :: bits(*) = BITS
  type table
    integer :: cells(0:2) = [4, 5, 6]
  end type
  type(table), parameter :: fixed = table()

  call compare(nan, gaps, z, big, low, wide)
  if (any(reals(:3) /= 7) .or. cuts(3) /= (2, 1) .or. others(1) /= 1) error stop 'exact results'
  if (lbound(fixed%cells, 1) /= 0 .or. ubound(fixed%cells, 1) /= 2) error stop 'bounds'
  print '(a)', 'ok'
contains
  subroutine compare(nan, gaps, z, big, low, wide)
    real(8), intent(in) :: nan, gaps(:)
    complex(8), intent(in) :: z(:), big
    integer(1), intent(in) :: low
    integer(8), intent(in) :: wide
    if (.not. all(abs(reals - REALS) <= 1d-14*abs(reals))) error stop 'reals'
    if (.not. all(abs(cuts - CUTS) <= 1d-14*abs(cuts))) error stop 'cuts'
    if (.not. all(abs(others - OTHERS) <= 1d-14*abs(others))) error stop 'others'
    if (any(bits .neqv. BITS)) error stop 'bits'
  end subroutine
end program

#ifndef K
program ieee_every_kind
  use, intrinsic :: ieee_arithmetic
  implicit none
  type(ieee_class_type), parameter :: classes(10) = [ieee_signaling_nan, ieee_quiet_nan, ieee_negative_inf, &
    ieee_negative_normal, ieee_negative_subnormal, ieee_negative_zero, ieee_positive_zero, ieee_positive_subnormal, &
    ieee_positive_normal, ieee_positive_inf]
  logical :: invalid
#define EXPECT(condition) if (.not. (condition)) call wrong(K, __LINE__)
#define K 4
#include "ieee_every_kind.F90"
#undef K
#define K 8
#include "ieee_every_kind.F90"
#undef K
#define K 10
#include "ieee_every_kind.F90"
#undef K
#define K 16
#include "ieee_every_kind.F90"
#undef K
  call ieee_set_flag(ieee_all, .false.)
  print '(a)', 'ok'
contains
  subroutine wrong(kind, line)
    integer, intent(in) :: kind, line
    print *, 'kind', kind, 'line', line
    error stop
  end subroutine
end program
#else
  block
    real(K) :: x(10), one, nan, zero
    x = ieee_value(one, classes)
    one = 1; nan = x(2); zero = 0
    EXPECT(all(ieee_class(x) == classes))
    EXPECT(count(ieee_is_nan(x)) == 2 .and. count(ieee_is_finite(x)) == 6 .and. count(ieee_is_normal(x)) == 4)
    EXPECT(count(ieee_is_negative(x)) == 4 .and. count(ieee_signbit(x)) == 4)
    EXPECT(x(3) < -huge(one) .and. x(4) == -1 .and. x(8) > 0 .and. x(8) < tiny(one))
    EXPECT(ieee_copy_sign(3*one, -0.0_10) == -3 .and. ieee_copy_sign(-2.0, one) == 2)
    EXPECT(ieee_unordered(1d0, nan) .and. .not. ieee_unordered(one, 1.0_16))
    EXPECT(ieee_next_after(one, 2.0) == 1 + epsilon(one) .and. ieee_next_up(one) == 1 + epsilon(one))
    EXPECT(ieee_next_down(one) == 1 - epsilon(one)/2 .and. ieee_next_up(x(3)) == -huge(one))
    EXPECT(ieee_next_up(zero) == tiny(one)*epsilon(one) .and. ieee_next_up(huge(one)) == x(10))
    EXPECT(ieee_rem(7*one, 2.0) == -1 .and. ieee_rem(5*one, 2d0) == 1 .and. ieee_rem(one, 2*one) == 1)
    EXPECT(ieee_rem(scale(3*one, maxexponent(one) - 2), scale(one, maxexponent(one) - 1)) < 0)
    EXPECT(ieee_rem(one, x(10)) == 1 .and. kind(ieee_rem(one, 1d0)) == max(K, 8))
    EXPECT(ieee_logb(10*one) == 3 .and. ieee_logb(zero) == x(3) .and. ieee_scalb(one, 4_1) == 16)
    EXPECT(ieee_rint(2.5*one) == 2 .and. ieee_rint(2.5*one, ieee_away) == 3 .and. ieee_signbit(ieee_rint(-one/4)))
    EXPECT(ieee_int(-2.5*one, ieee_down) == -3 .and. kind(ieee_int(one, ieee_up, kind=8)) == 8)
    EXPECT(ieee_real(3, K) == 3 .and. kind(ieee_real(one)) == kind(1.0))
    EXPECT(ieee_fma(1 + epsilon(one), 1 - epsilon(one), -one) == -epsilon(one)**2)
    EXPECT(ieee_max_num(nan, one) == 1 .and. ieee_min_num(one, -one) == -1 .and. ieee_is_nan(ieee_max(nan, one)))
    EXPECT(ieee_max_num_mag(one, -2*one) == -2 .and. ieee_min_num_mag(one, -2*one) == 1)
    EXPECT(ieee_signbit(ieee_min(zero, x(6))) .and. .not. ieee_signbit(ieee_max(x(6), zero)))
    call ieee_set_flag(ieee_invalid, .false.)
    EXPECT(ieee_quiet_lt(zero, one) .and. ieee_quiet_ge(one, one) .and. .not. ieee_signaling_gt(zero, one))
    EXPECT(ieee_quiet_ne(nan, one) .and. .not. (ieee_quiet_le(nan, one) .or. ieee_quiet_eq(nan, nan)))
    call ieee_get_flag(ieee_invalid, invalid)
    EXPECT(.not. invalid)
    EXPECT(.not. ieee_signaling_eq(nan, one))
    call ieee_get_flag(ieee_invalid, invalid)
    EXPECT(invalid)
    call ieee_set_flag(ieee_invalid, .false.)
    nan = sqrt(-one)
    call ieee_get_flag(ieee_invalid, invalid)
    EXPECT(invalid)
  end block
#endif

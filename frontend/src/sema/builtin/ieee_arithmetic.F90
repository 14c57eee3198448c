! One text serves all kinds: the preprocessor includes the procedures once for each.
module ieee_arithmetic
  use, intrinsic :: ieee_exceptions
  implicit none

  type :: ieee_class_type
    integer, private :: code
  end type
  type(ieee_class_type), parameter :: ieee_other_value = ieee_class_type(0), &
    ieee_signaling_nan = ieee_class_type(1), ieee_quiet_nan = ieee_class_type(2), &
    ieee_negative_inf = ieee_class_type(3), ieee_negative_normal = ieee_class_type(4), &
    ieee_negative_subnormal = ieee_class_type(5), ieee_negative_zero = ieee_class_type(6), &
    ieee_positive_zero = ieee_class_type(7), ieee_positive_subnormal = ieee_class_type(8), &
    ieee_positive_normal = ieee_class_type(9), ieee_positive_inf = ieee_class_type(10), &
    ieee_negative_denormal = ieee_negative_subnormal, ieee_positive_denormal = ieee_positive_subnormal

  type :: ieee_round_type
    integer, private :: code
  end type
  type(ieee_round_type), parameter :: ieee_nearest = ieee_round_type(0), ieee_down = ieee_round_type(1), &
    ieee_up = ieee_round_type(2), ieee_to_zero = ieee_round_type(3), ieee_away = ieee_round_type(4), &
    ieee_other = ieee_round_type(-1)

  ! As <fenv.h> has it on x86-64.
  integer, parameter, private :: rounding_unit = 1024
  interface
    integer function fegetround() bind(c)
    end function
    subroutine fesetround(mode) bind(c)
      integer, value :: mode
    end subroutine
  end interface
  private :: fegetround, fesetround

  interface operator(==)
    procedure same_class, same_rounding
  end interface
  interface operator(/=)
    procedure other_class, other_rounding
  end interface
  interface can_round
    procedure is_supported
  end interface
  private :: same_class, other_class, same_rounding, other_rounding, can_round, is_supported

#define JOINED(a, b) a##b
#define PASTED(a, b) JOINED(a, b)
#define NAMED(name) PASTED(name, K)
#define PAIRED(name) PASTED(NAMED(name), PASTED(_, L))
#define SPECIFICS(generic, name, a, b, c, d) interface generic; procedure name##a, name##b, name##c, name##d; \
  end interface; private name##a, name##b, name##c, name##d
#define EACH_KIND(name) SPECIFICS(ieee_##name, name, 4, 8, 10, 16)
#define EACH_SECOND(name, first) SPECIFICS(ieee_##name, name##first, _4, _8, _10, _16)
#define EACH_PAIR(name) EACH_SECOND(name, 4); EACH_SECOND(name, 8); EACH_SECOND(name, 10); EACH_SECOND(name, 16)
#define HELPER(name) SPECIFICS(name, name, 4, 8, 10, 16); private name
  EACH_KIND(is_nan); EACH_KIND(is_finite); EACH_KIND(is_negative); EACH_KIND(is_normal); EACH_KIND(signbit)
  EACH_KIND(class); EACH_KIND(value); EACH_KIND(next_up); EACH_KIND(next_down); EACH_KIND(logb); EACH_KIND(rint)
  EACH_KIND(max); EACH_KIND(max_mag); EACH_KIND(max_num); EACH_KIND(max_num_mag)
  EACH_KIND(min); EACH_KIND(min_mag); EACH_KIND(min_num); EACH_KIND(min_num_mag)
  EACH_KIND(quiet_eq); EACH_KIND(quiet_ne); EACH_KIND(quiet_lt)
  EACH_KIND(quiet_le); EACH_KIND(quiet_gt); EACH_KIND(quiet_ge)
  EACH_KIND(signaling_eq); EACH_KIND(signaling_ne); EACH_KIND(signaling_lt)
  EACH_KIND(signaling_le); EACH_KIND(signaling_gt); EACH_KIND(signaling_ge)
  EACH_PAIR(copy_sign); EACH_PAIR(unordered); EACH_PAIR(next_after); EACH_PAIR(rem)
  HELPER(bits); HELPER(of_bits); HELPER(scaled); HELPER(remainder); HELPER(extreme); HELPER(relation)
  SPECIFICS(ieee_get_underflow_mode, get_underflow, 1, 2, 4, 8)
  SPECIFICS(ieee_set_underflow_mode, set_underflow, 1, 2, 4, 8)

  intrinsic :: ieee_fma, ieee_int, ieee_real, ieee_scalb, ieee_selected_real_kind
  intrinsic :: ieee_support_datatype, ieee_support_denormal, ieee_support_divide, ieee_support_inf, ieee_support_io, &
    ieee_support_nan, ieee_support_rounding, ieee_support_sqrt, ieee_support_standard, ieee_support_subnormal, &
    ieee_support_underflow_control

  integer, parameter, private :: less = 1, equal = 2, greater = 4
contains
  elemental logical function same_class(a, b)
    type(ieee_class_type), intent(in) :: a, b
    same_class = a%code == b%code
  end function

  elemental logical function other_class(a, b)
    type(ieee_class_type), intent(in) :: a, b
    other_class = a%code /= b%code
  end function

  elemental logical function same_rounding(a, b)
    type(ieee_round_type), intent(in) :: a, b
    same_rounding = a%code == b%code
  end function

  elemental logical function other_rounding(a, b)
    type(ieee_round_type), intent(in) :: a, b
    other_rounding = a%code /= b%code
  end function

  pure logical function is_supported(round_value)
    type(ieee_round_type), intent(in) :: round_value
    is_supported = round_value /= ieee_other .and. round_value /= ieee_away
  end function

  subroutine ieee_get_rounding_mode(round_value, radix)
    type(ieee_round_type), intent(out) :: round_value
    type(*), intent(in), optional :: radix
    round_value%code = fegetround()/rounding_unit
  end subroutine

  subroutine ieee_set_rounding_mode(round_value, radix)
    type(ieee_round_type), intent(in) :: round_value
    type(*), intent(in), optional :: radix
    if (.not. is_supported(round_value)) error stop 'ieee_set_rounding_mode: this mode is not supported'
    call fesetround(round_value%code*rounding_unit)
  end subroutine

#define UNDERFLOW
#include "accc_ieee_logical.inc"

! Kind 10 has the exponents of kind 16, so its bits are spread out as that kind's are.
#define WIDE merge(16, K, K == 10)
#define FRACTION_BITS (digits(real(0, WIDE)) - 1)
#define INFINITE shiftl(2*int(maxexponent(x), WIDE) - 1, FRACTION_BITS)
#define MAGNITUDE iand(bits(x), huge(INFINITE))
#define K 4
#include "accc_ieee_real.inc"
#undef K
#define K 8
#include "accc_ieee_real.inc"
#undef K
#define K 10
#include "accc_ieee_real.inc"
#undef K
#define K 16
#include "accc_ieee_real.inc"
#undef K
end module

! One text serves both kinds of real: the preprocessor includes the procedures once for each.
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
    ieee_up = ieee_round_type(2), ieee_to_zero = ieee_round_type(3), ieee_other = ieee_round_type(-1)

  interface operator(==)
    procedure same_class, same_rounding
  end interface
  interface operator(/=)
    procedure other_class, other_rounding
  end interface
  private :: same_class, other_class, same_rounding, other_rounding, supported

#define BOTH_KINDS(name) interface ieee_##name; procedure name##4, name##8; end interface; private name##4, name##8
  BOTH_KINDS(is_nan)
  BOTH_KINDS(is_finite)
  BOTH_KINDS(is_negative)
  BOTH_KINDS(is_normal)
  BOTH_KINDS(class)
  BOTH_KINDS(value)
  BOTH_KINDS(copy_sign)
  BOTH_KINDS(unordered)
  BOTH_KINDS(next_after)
  BOTH_KINDS(logb)
  BOTH_KINDS(rem)
  BOTH_KINDS(rint)
  BOTH_KINDS(scalb)
  BOTH_KINDS(signbit)

#define SUPPORTED(name) interface ieee_support_##name; procedure supported; end interface
  SUPPORTED(datatype)
  SUPPORTED(denormal)
  SUPPORTED(divide)
  SUPPORTED(inf)
  SUPPORTED(io)
  SUPPORTED(nan)
  SUPPORTED(sqrt)
  SUPPORTED(standard)
  SUPPORTED(subnormal)
  intrinsic :: ieee_selected_real_kind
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

  ! The optimiser assumes rounding to nearest and gradual underflow, so neither mode can be set.
  pure logical function ieee_support_rounding(round_value, x)
    type(ieee_round_type), intent(in) :: round_value
    type(*), intent(in), optional :: x(..)
    ieee_support_rounding = round_value == ieee_nearest
  end function

  pure logical function ieee_support_underflow_control(x)
    type(*), intent(in), optional :: x(..)
    ieee_support_underflow_control = .false.
  end function

  subroutine ieee_get_rounding_mode(round_value)
    type(ieee_round_type), intent(out) :: round_value
    round_value = ieee_nearest
  end subroutine

  pure logical function supported(x)
    type(*), intent(in), optional :: x(..)
    supported = .true.
  end function

#define INFINITE shiftl(2*int(maxexponent(x), kind(x)) - 1, digits(x) - 1)
#define BITS transfer(x, INFINITE)
#define MAGNITUDE iand(BITS, huge(INFINITE))
#define K 4
#define NAMED(name) name##4
#include "accc_ieee_real.inc"
#undef K
#undef NAMED
#define K 8
#define NAMED(name) name##8
#include "accc_ieee_real.inc"
end module

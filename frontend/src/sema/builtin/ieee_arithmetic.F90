! One text serves the kinds 4, 8 and 16: the preprocessor includes the procedures once for each.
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

  ! As <fenv.h> and the processor's control register have them on x86-64.
  integer, parameter, private :: rounding_unit = 1024, flush_to_zero = 15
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
  private :: same_class, other_class, same_rounding, other_rounding, supported

#define EACH_KIND(name) interface ieee_##name; procedure name##4, name##8, name##16; end interface; \
  private name##4, name##8, name##16
  EACH_KIND(is_nan)
  EACH_KIND(is_finite)
  EACH_KIND(is_negative)
  EACH_KIND(is_normal)
  EACH_KIND(class)
  EACH_KIND(value)
  EACH_KIND(copy_sign)
  EACH_KIND(unordered)
  EACH_KIND(next_after)
  EACH_KIND(next_up)
  EACH_KIND(next_down)
  EACH_KIND(logb)
  EACH_KIND(rem)
  EACH_KIND(rint)
  EACH_KIND(scalb)
  EACH_KIND(signbit)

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

  pure logical function ieee_support_rounding(round_value, x)
    type(ieee_round_type), intent(in) :: round_value
    type(*), intent(in), optional :: x(..)
    ieee_support_rounding = round_value /= ieee_other .and. round_value /= ieee_away
  end function

  subroutine ieee_get_rounding_mode(round_value, radix)
    type(ieee_round_type), intent(out) :: round_value
    integer, intent(in), optional :: radix
    round_value%code = fegetround()/rounding_unit
  end subroutine

  subroutine ieee_set_rounding_mode(round_value, radix)
    type(ieee_round_type), intent(in) :: round_value
    integer, intent(in), optional :: radix
    if (.not. ieee_support_rounding(round_value)) error stop 'ieee_set_rounding_mode: this mode is not supported'
    call fesetround(round_value%code*rounding_unit)
  end subroutine

  ! Only the vector unit can flush to zero, and it computes the kinds 4 and 8.
  pure logical function ieee_support_underflow_control(x)
    class(*), intent(in), optional :: x(..)
    ieee_support_underflow_control = .false.
    if (present(x)) ieee_support_underflow_control = storage_size(x) <= 64
  end function

  subroutine ieee_get_underflow_mode(gradual)
    logical, intent(out) :: gradual
    type(ieee_status_type) :: status
    integer :: words(8)
    call ieee_get_status(status)
    words = transfer(status, words)
    gradual = .not. btest(words(8), flush_to_zero)
  end subroutine

  subroutine ieee_set_underflow_mode(gradual)
    logical, intent(in) :: gradual
    type(ieee_status_type) :: status
    integer :: words(8)
    call ieee_get_status(status)
    words = transfer(status, words)
    words(8) = merge(ibclr(words(8), flush_to_zero), ibset(words(8), flush_to_zero), gradual)
    call ieee_set_status(transfer(words, status))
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
#undef K
#undef NAMED
#define K 16
#define NAMED(name) name##16
#include "accc_ieee_real.inc"
end module

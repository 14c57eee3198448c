! The procedures of ieee_arithmetic for reals of kind K. They look at bits, so -ffast-math cannot change them.
  elemental integer(WIDE) function NAMED(bits)(x) result(pattern)
    real(K), intent(in) :: x
    pattern = transfer(x, pattern)
#if K == 10
    pattern = ior(shiftl(shiftr(pattern, 64), 112), shiftl(ibits(pattern, 0, 63), 49))
#endif
  end function

  elemental real(K) function NAMED(of_bits)(pattern, x) result(answer)
    integer(WIDE), intent(in) :: pattern
    real(K), intent(in) :: x
    integer(WIDE) :: stored
    stored = pattern
#if K == 10
    stored = ior(shiftl(shiftr(pattern, 112), 64), ibits(pattern, 49, 63))
    if (iand(pattern, INFINITE) /= 0) stored = ibset(stored, 63)
#endif
    answer = transfer(stored, answer)
  end function

#define TEST(name, condition) elemental logical function NAMED(name)(x) result(answer); \
  real(K), intent(in) :: x; answer = condition; end function
  TEST(is_nan, MAGNITUDE > INFINITE)
  TEST(is_finite, MAGNITUDE < INFINITE)
  TEST(signbit, bits(x) < 0)
  TEST(is_negative, bits(x) < 0 .and. MAGNITUDE <= INFINITE)
  TEST(is_normal, MAGNITUDE == 0 .or. (iand(bits(x), INFINITE) /= 0 .and. MAGNITUDE < INFINITE))

  elemental type(ieee_class_type) function NAMED(class)(x) result(answer)
    real(K), intent(in) :: x
    integer :: steps_from_zero
    steps_from_zero = count([MAGNITUDE /= 0, iand(bits(x), INFINITE) /= 0, MAGNITUDE == INFINITE])
    answer%code = merge(6 - steps_from_zero, 7 + steps_from_zero, bits(x) < 0)
    if (MAGNITUDE > INFINITE) answer%code = merge(2, 1, btest(bits(x), FRACTION_BITS - 1))
  end function

  elemental real(K) function NAMED(value)(x, class) result(answer)
    real(K), intent(in) :: x
    type(ieee_class_type), intent(in) :: class
    integer(WIDE) :: pattern
    pattern = 0
    select case (class%code)
    case (1); pattern = ibset(INFINITE, FRACTION_BITS - 2)
    case (2); pattern = ibset(INFINITE, FRACTION_BITS - 1)
    case (3, 10); pattern = INFINITE
    case (4, 9); pattern = bits(real(1, K))
    case (5, 8); pattern = ibset(pattern, FRACTION_BITS - 1)
    end select
    if (class%code >= 3 .and. class%code <= 6) pattern = ibset(pattern, 8*WIDE - 1)
    answer = of_bits(pattern, x)
  end function

  ! Unlike `nearest`, it raises no flag at the ends of the range.
  elemental real(K) function NAMED(next_up)(x) result(answer)
    real(K), intent(in) :: x
    integer(WIDE), parameter :: last_place = shiftl(int(1, WIDE), FRACTION_BITS + 1 - digits(real(0, K)))
    if (MAGNITUDE == 0) then
      answer = of_bits(last_place, x)
    else if (ieee_is_nan(x) .or. bits(x) == INFINITE) then
      answer = x + x
    else
      answer = of_bits(bits(x) + merge(-last_place, last_place, bits(x) < 0), x)
    end if
  end function

  elemental real(K) function NAMED(next_down)(x) result(answer)
    real(K), intent(in) :: x
    answer = -ieee_next_up(-x)
  end function

  elemental real(K) function NAMED(logb)(x) result(answer)
    real(K), intent(in) :: x
    answer = abs(x)
    if (ieee_is_finite(x)) answer = exponent(x) - 1
    if (MAGNITUDE == 0) answer = -1/abs(x)
  end function

  elemental real(K) function NAMED(rint)(x, round) result(answer)
    real(K), intent(in) :: x
    type(ieee_round_type), intent(in), optional :: round
    ! No number from here on has a fraction.
    real(K), parameter :: whole = 1/epsilon(real(0, K))
    answer = x
    if (MAGNITUDE >= bits(whole)) return
    if (.not. present(round)) then
      answer = (x + sign(whole, x)) - sign(whole, x)
    else if (round == ieee_nearest .or. round == ieee_away) then
      answer = anint(x)
      if (round == ieee_nearest .and. abs(answer - x) == 0.5) answer = 2*anint(x/2)
    else
      answer = aint(x)
      if (round == ieee_down .and. answer > x) answer = answer - 1
      if (round == ieee_up .and. answer < x) answer = answer + 1
    end if
    answer = ieee_copy_sign(answer, x)
  end function

  elemental real(K) function NAMED(remainder)(x, y) result(answer)
    real(K), intent(in) :: x, y
    real(K) :: rest
    answer = mod(x, y)
    if (ieee_is_nan(answer)) return
    rest = abs(y) - abs(answer)
    if (abs(answer) == rest) then
      ! A tie goes to the even quotient.
      if (abs(x) < abs(y)) return
      if (abs(y) <= huge(y)/2) then
        if (abs(mod(x, 2*y)) < abs(y)) return
      end if
    end if
    if (abs(answer) >= rest) answer = -sign(rest, x)
  end function

  elemental real(K) function NAMED(scaled)(x, i) result(answer)
    real(K), intent(in) :: x
    integer(8), intent(in) :: i
    answer = scale(x, i)
  end function

  elemental real(K) function NAMED(extreme)(x, y, largest, of_magnitude, of_numbers) result(answer)
    real(K), intent(in) :: x, y
    logical, intent(in) :: largest, of_magnitude, of_numbers
    if (ieee_unordered(x, y)) then
      answer = merge(y, x, ieee_is_nan(x))
      if (.not. of_numbers .or. any(ieee_class([x, y]) == ieee_signaling_nan)) answer = x + y
    else if (of_magnitude .and. abs(x) /= abs(y)) then
      answer = merge(x, y, abs(x) > abs(y) .eqv. largest)
    else if (x == y) then
      answer = merge(x, y, ieee_signbit(y) .eqv. largest)
    else
      answer = merge(x, y, x > y .eqv. largest)
    end if
  end function

#define EXTREME(name, largest, of_magnitude, of_numbers) elemental real(K) function NAMED(name)(x, y) result(answer); \
  real(K), intent(in) :: x, y; answer = extreme(x, y, largest, of_magnitude, of_numbers); end function
  EXTREME(max, .true., .false., .false.)
  EXTREME(max_mag, .true., .true., .false.)
  EXTREME(max_num, .true., .false., .true.)
  EXTREME(max_num_mag, .true., .true., .true.)
  EXTREME(min, .false., .false., .false.)
  EXTREME(min_mag, .false., .true., .false.)
  EXTREME(min_num, .false., .false., .true.)
  EXTREME(min_num_mag, .false., .true., .true.)

  ! A bit for `less`, `equal` or `greater`; none if they are unordered.
  elemental integer function NAMED(relation)(x, y, signaling) result(answer)
    real(K), intent(in) :: x, y
    logical, intent(in) :: signaling
    real(K) :: invalid, infinity
    if (.not. ieee_unordered(x, y)) then
      answer = merge(equal, merge(less, greater, x < y), x == y)
      return
    end if
    ! The answer seems to depend on the operations that raise the flag, so they are kept.
    invalid = x + y
    infinity = of_bits(iand(bits(invalid), INFINITE), x)
    if (signaling) invalid = infinity - infinity
    answer = merge(0, -1, ieee_is_nan(invalid))
  end function

#define COMPARISON(name, signaling, cases, wanted) elemental logical function NAMED(name)(a, b) result(answer); \
  real(K), intent(in) :: a, b; answer = iand(relation(a, b, signaling), cases) /= 0 .eqv. wanted; end function
#define COMPARISONS(name, cases, wanted) COMPARISON(quiet_##name, .false., cases, wanted); \
  COMPARISON(signaling_##name, .true., cases, wanted)
  COMPARISONS(eq, equal, .true.)
  COMPARISONS(ne, equal, .false.)
  COMPARISONS(lt, less, .true.)
  COMPARISONS(le, less + equal, .true.)
  COMPARISONS(gt, greater, .true.)
  COMPARISONS(ge, greater + equal, .true.)

#define L 4
#include "accc_ieee_pair.inc"
#undef L
#define L 8
#include "accc_ieee_pair.inc"
#undef L
#define L 10
#include "accc_ieee_pair.inc"
#undef L
#define L 16
#include "accc_ieee_pair.inc"
#undef L

! The procedures of ieee_arithmetic for reals of kind K. They look at bits, so -ffast-math cannot change them.
  elemental logical function NAMED(is_nan)(x) result(answer)
    real(K), intent(in) :: x
    answer = MAGNITUDE > INFINITE
  end function

  elemental logical function NAMED(is_finite)(x) result(answer)
    real(K), intent(in) :: x
    answer = MAGNITUDE < INFINITE
  end function

  elemental logical function NAMED(signbit)(x) result(answer)
    real(K), intent(in) :: x
    answer = BITS < 0
  end function

  elemental logical function NAMED(is_negative)(x) result(answer)
    real(K), intent(in) :: x
    answer = BITS < 0 .and. MAGNITUDE <= INFINITE
  end function

  elemental logical function NAMED(is_normal)(x) result(answer)
    real(K), intent(in) :: x
    answer = MAGNITUDE == 0 .or. (iand(BITS, INFINITE) /= 0 .and. MAGNITUDE < INFINITE)
  end function

  elemental logical function NAMED(unordered)(x, y) result(answer)
    real(K), intent(in) :: x, y
    answer = ieee_is_nan(x) .or. ieee_is_nan(y)
  end function

  elemental type(ieee_class_type) function NAMED(class)(x) result(answer)
    real(K), intent(in) :: x
    integer :: steps_from_zero
    steps_from_zero = merge(1, 0, MAGNITUDE /= 0) + merge(1, 0, iand(BITS, INFINITE) /= 0) + merge(1, 0, MAGNITUDE == INFINITE)
    answer%code = merge(6 - steps_from_zero, 7 + steps_from_zero, BITS < 0)
    if (MAGNITUDE > INFINITE) answer%code = merge(2, 1, btest(BITS, digits(x) - 2))
  end function

  elemental real(K) function NAMED(value)(x, class) result(answer)
    real(K), intent(in) :: x
    type(ieee_class_type), intent(in) :: class
    integer(K) :: pattern
    select case (class%code)
    case (1); pattern = ibset(INFINITE, digits(x) - 3)
    case (2); pattern = ibset(INFINITE, digits(x) - 2)
    case (3, 10); pattern = INFINITE
    case (4, 9); pattern = transfer(real(1, K), pattern)
    case (5, 8); pattern = transfer(tiny(x)/2, pattern)
    case default; pattern = 0
    end select
    if (class%code >= 3 .and. class%code <= 6) pattern = ibset(pattern, 8*K - 1)
    answer = transfer(pattern, x)
  end function

  elemental real(K) function NAMED(copy_sign)(x, y) result(answer)
    real(K), intent(in) :: x, y
    answer = sign(x, y)
  end function

  elemental real(K) function NAMED(next_after)(x, y) result(answer)
    real(K), intent(in) :: x, y
    answer = x
    if (x /= y) answer = nearest(x, merge(1.0, -1.0, y > x))
    if (ieee_unordered(x, y)) answer = x + y
  end function

  elemental real(K) function NAMED(next_up)(x) result(answer)
  real(K), intent(in) :: x
  answer = nearest(x, 1.0)
end function

elemental real(K) function NAMED(next_down)(x) result(answer)
  real(K), intent(in) :: x
  answer = nearest(x, -1.0)
end function

elemental real(K) function NAMED(logb)(x) result(answer)
    real(K), intent(in) :: x
    answer = abs(x)
    if (ieee_is_finite(x)) answer = exponent(x) - 1
    if (x == 0) answer = ieee_value(x, ieee_negative_inf)
  end function

  elemental real(K) function NAMED(rint)(x) result(answer)
    real(K), intent(in) :: x
    answer = anint(x)
    if (abs(answer - x) == 0.5) answer = 2*anint(x/2)
  end function

  elemental real(K) function NAMED(rem)(x, y) result(answer)
    real(K), intent(in) :: x, y
    logical :: odd
    answer = mod(x, y)
    odd = abs(mod(x, 2*y)) >= abs(y)
    if (2*abs(answer) > abs(y) .or. (2*abs(answer) == abs(y) .and. odd)) answer = answer - sign(y, x)
  end function

  elemental real(K) function NAMED(scalb)(x, i) result(answer)
    real(K), intent(in) :: x
    integer, intent(in) :: i
    answer = scale(x, i)
  end function

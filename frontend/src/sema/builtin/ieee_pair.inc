! The procedures of ieee_arithmetic for an x of kind K and a y of kind L.
  elemental logical function PAIRED(unordered)(x, y) result(answer)
    real(K), intent(in) :: x
    real(L), intent(in) :: y
    answer = ieee_is_nan(x) .or. ieee_is_nan(y)
  end function

  elemental real(K) function PAIRED(copy_sign)(x, y) result(answer)
    real(K), intent(in) :: x
    real(L), intent(in) :: y
    answer = of_bits(ior(MAGNITUDE, shiftl(merge(1, 0, ieee_signbit(y))*int(1, WIDE), 8*WIDE - 1)), x)
  end function

  elemental real(K) function PAIRED(next_after)(x, y) result(answer)
    real(K), intent(in) :: x
    real(L), intent(in) :: y
    answer = x
    if (ieee_unordered(x, y)) then
      answer = x + y
    else if (x /= y) then
      answer = nearest(x, merge(1.0, -1.0, y > x))
    end if
  end function

  elemental real(max(K, L)) function PAIRED(rem)(x, y) result(answer)
    real(K), intent(in) :: x
    real(L), intent(in) :: y
    answer = remainder(real(x, max(K, L)), real(y, max(K, L)))
  end function

! The IEEE functions, and a routine that takes and gives structures as C does, in device code.
module boxes
  use, intrinsic :: iso_c_binding
  implicit none
  type, bind(c) :: box
    real(c_double) :: low(2), high(2)
  end type
contains
  type(box) function widened(original, margin) bind(c)
    !$acc routine seq
    type(box), value :: original
    integer(c_int8_t), value :: margin
    original%low = original%low - margin
    widened = box(original%low, original%high + margin)
  end function
end module

program ieee_and_c_values_in_kernels
  use, intrinsic :: ieee_arithmetic
  use boxes
  implicit none
  real(8) :: x(64), largest(64), error(64), widths(64)
  type(box) :: unit, wide
  integer :: i, unusual

  x = [(1 + i*epsilon(1d0), i=1, 64)]
  x(7) = ieee_value(x(7), ieee_quiet_nan)
  unit = box([0, 0], [1, 1])
  unusual = 0
  !$acc parallel loop private(wide) reduction(+:unusual)
  do i = 1, 64
    if (ieee_class(x(i)) /= ieee_positive_normal) unusual = unusual + 1
    largest(i) = ieee_max_num(x(i), ieee_rint(ieee_rem(7.5d0, 2.0), ieee_up))
    ! What rounding takes from a product, which the parentheses keep from being fused.
    error(i) = ieee_fma(x(i), x(i), -(x(i)*x(i))) + ((x(i)*x(i)) - (x(i)*x(i)))
    wide = widened(unit, int(-i, c_int8_t))
    widths(i) = wide%high(1) - wide%low(2)
  end do
  if (unusual /= 1 .or. largest(7) /= 0 .or. largest(8) /= x(8)) error stop 1
  if (error(3) /= (3*epsilon(1d0))**2) error stop 2
  if (any(widths /= [(1 - 2*i, i=1, 64)]) .or. any(unit%low /= 0)) error stop 3
  print '(a)', 'ok'
end program

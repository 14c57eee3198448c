! Kinds 10 and 16, in constants and at run time.
program wide_reals
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer, parameter :: qp = selected_real_kind(30), xp = selected_real_kind(18)
  real(qp), parameter :: pi = 4*atan(1.0_qp), third = 1/3.0_qp
  real(qp), parameter :: folded(*) = [sqrt(third), exp(third), log(third), sin(pi/6), acos(-third), third**pi, &
    4.0_qp**0.5_qp, third**(-3), atan2(-third, -pi), hypot(third, pi), log10(1000.0_qp), mod(pi, third), spacing(pi), &
    scale(pi, 3), fraction(pi), anint(pi), abs(cmplx(pi, third, qp)), aimag(cmplx(pi, third, qp)*(0, 2))]
  complex(qp) :: z = (0.6_qp, 0.8_qp)
  real(xp) :: x(2) = [1/3.0_xp, acos(-1.0_xp)]
  character(50) :: line

  if (pi /= 3.14159265358979323846264338327950288_qp) error stop 'a constant is correctly rounded'
  call compare(pi, third)
  if (abs(root(z)**2 - z) > 4*epsilon(pi) .or. abs(z*conjg(z) - 1) > 4*epsilon(pi)) error stop 'complex numbers'
  if (abs(x(1) - third) > epsilon(x) .or. x(1) == third .or. abs(sin(x(2))) > 2*epsilon(x)) error stop 'kind 10'
  if (nearest(x(1)*3, 1.0) /= 1 + epsilon(x) .or. maxval(x(2:1)) /= -huge(x)) error stop 'the limits of kind 10'
  write (line, '(f34.32)') z%re/3
  if (line /= '0.20000000000000000000000000000000') error stop 'output'
  write (line, *) pi
  read (line, *) z%im
  if (z%im /= pi .or. int(z%im*1e20_qp, 16) /= 314159265358979323846_16) error stop 'input and conversion'
  if (ieee_is_finite(huge(pi)*z%im) .or. .not. ieee_is_normal(tiny(pi)*z%im)) error stop 'the limits of kind 16'
  print '(a)', 'ok'
contains
  subroutine compare(pi, third)
    real(qp), value :: pi, third
    real(qp) :: computed(size(folded))
    computed = [sqrt(third), exp(third), log(third), sin(pi/6), acos(-third), third**pi, &
      (12*third)**0.5_qp, third**(-3), atan2(-third, -pi), hypot(third, pi), log10(3000*third), mod(pi, third), spacing(pi), &
      scale(pi, 3), fraction(pi), anint(pi), abs(cmplx(pi, third, qp)), aimag(cmplx(pi, third, qp)*(0, 2))]
    if (any(abs(computed - folded) > 4*spacing(folded))) error stop 'the compiler and the C library agree'
  end subroutine

  complex(qp) function root(z)
    complex(qp), intent(in) :: z
    root = sqrt(z)
  end function
end program

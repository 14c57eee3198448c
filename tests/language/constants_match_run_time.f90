! Each intrinsic is computed twice, once by the compiler and once by the program.
program constants_match_run_time
  implicit none
  integer, parameter :: m(2, 3) = reshape([4, -1, 7, 7, 0, 5], [2, 3]), bits = int(z'F0F01234')
  character(*), parameter :: text = '  to be or not  '
  real(8), parameter :: r = -7.25d0
  complex(8), parameter :: z = (1.5d0, -2d0)
  integer :: i

  integer, parameter :: arrays(*) = [sum(m), sum(m, 1), product(m, 2, m /= 0), maxval(m, m < 7), minval(m, dim=2), &
    maxloc(m), maxloc(m, back=.true.), minloc(m, 2), findloc(m, 7), findloc(m, 9), count(m > 0, 1), transpose(m), &
    matmul(m, transpose(m)), matmul([1, 2], m), matmul(m, [1, 2, 3]), dot_product(m(1, :), m(2, :)), pack(m, m > 4), &
    unpack([8, 9], m == 7, m), cshift(m, [1, -1], 2), eoshift(m, 1, [8, 9], 2), spread(m(:, 1), 1, 2), &
    reshape(m, [3, 3], [1], [2, 1]), m(2:1:-1, [3, 1]), iall(m), iany(m), iparity(m), merge(m, -m, m > 4)]
  integer, parameter :: integers(*) = [ishft(bits, -4), ishft(bits, 4), shifta(bits, 4), shiftr(bits, 31), &
    ishftc(bits, 4), ishftc(bits, -3, 8), ibits(bits, 4, 12), ibset(bits, 0), ibclr(bits, 31), not(bits), &
    dshiftl(bits, 5, 8), dshiftr(bits, 5, 8), merge_bits(bits, 255, 4080), popcnt(bits), poppar(bits), &
    leadz(m(1, 1)), trailz(bits), maskl(m(1, 1)), maskr(m(1, 1)), mod(bits, 7), modulo(bits, 7), modulo(m(1, 1), -3), &
    sign(m(1, 1), bits), dim(m(1, 1), 1), m(1, 1)**3, m(2, 1)**(-3), nint(r), floor(r), ceiling(r), int(r), exponent(r)]
  integer, parameter :: strings(*) = [index(text, 'o'), index(text, 'o', .true.), index(text, ''), scan(text, 'be'), &
    verify(text, ' '), verify(text, ' ', .true.), len_trim(text), len_trim(adjustl(text)), index(adjustr(text), 't'), &
    len(repeat(trim(text), 2)), iachar(text(3:3)), transfer(text(3:6), 0)]
  real(8), parameter :: reals(*) = [mod(r, 2d0), modulo(r, 2d0), aint(r), anint(r), fraction(r), spacing(r), &
    rrspacing(r), scale(r, 3), set_exponent(-r, 1), nearest(r, 1d0), r**(-2), exp(r), atan2(r, 1d0), gamma(r), erf(r), &
    hypot(r, 1d0), abs(z), real(sqrt(z)), aimag(exp(z)), real(z**3), aimag(z/conjg(z)), norm2(m*r), &
    sind(m*r*8), cosd(m*r*8), tand(r), atan2d(r, 1d0), bessel_jn(0, 2, -r)]
  integer, parameter :: squares(0:3) = [(i*i + m(1, 1 + i/2), i = 0, 3)]

  call compare(m, bits, text, r, z)
  if (lbound(squares, 1) /= 0 .or. any(squares /= [4, 5, 11, 16])) error stop 'implied do'
  i = 2
  if (squares(i) /= 11 .or. text(i + 1:i + 2) /= 'to') error stop 'a constant with a variable subscript'
  if (selected_int_kind(10) /= 8 .or. selected_real_kind(7) /= 8 .or. selected_real_kind(99) /= -1) error stop 'kinds'
  print '(a)', 'ok'
contains
  subroutine compare(m, bits, text, r, z)
    integer, intent(in) :: m(:, :), bits
    character(*), intent(in) :: text
    real(8), intent(in) :: r
    complex(8), intent(in) :: z
    if (any(arrays /= [sum(m), sum(m, 1), product(m, 2, m /= 0), maxval(m, m < 7), minval(m, dim=2), &
      maxloc(m), maxloc(m, back=.true.), minloc(m, 2), findloc(m, 7), findloc(m, 9), count(m > 0, 1), transpose(m), &
      matmul(m, transpose(m)), matmul([1, 2], m), matmul(m, [1, 2, 3]), dot_product(m(1, :), m(2, :)), pack(m, m > 4), &
      unpack([8, 9], m == 7, m), cshift(m, [1, -1], 2), eoshift(m, 1, [8, 9], 2), spread(m(:, 1), 1, 2), &
      reshape(m, [3, 3], [1], [2, 1]), m(2:1:-1, [3, 1]), iall(m), iany(m), iparity(m), merge(m, -m, m > 4)])) &
      error stop 'arrays'
    if (any(integers /= [ishft(bits, -4), ishft(bits, 4), shifta(bits, 4), shiftr(bits, 31), &
      ishftc(bits, 4), ishftc(bits, -3, 8), ibits(bits, 4, 12), ibset(bits, 0), ibclr(bits, 31), not(bits), &
      dshiftl(bits, 5, 8), dshiftr(bits, 5, 8), merge_bits(bits, 255, 4080), popcnt(bits), poppar(bits), &
      leadz(m(1, 1)), trailz(bits), maskl(m(1, 1)), maskr(m(1, 1)), mod(bits, 7), modulo(bits, 7), modulo(m(1, 1), -3), &
      sign(m(1, 1), bits), dim(m(1, 1), 1), m(1, 1)**3, m(2, 1)**(-3), nint(r), floor(r), ceiling(r), int(r), &
      exponent(r)])) error stop 'integers'
    if (any(strings /= [index(text, 'o'), index(text, 'o', .true.), index(text, ''), scan(text, 'be'), &
      verify(text, ' '), verify(text, ' ', .true.), len_trim(text), len_trim(adjustl(text)), index(adjustr(text), 't'), &
      len(repeat(trim(text), 2)), iachar(text(3:3)), transfer(text(3:6), 0)])) error stop 'strings'
    if (any(abs(reals - [mod(r, 2d0), modulo(r, 2d0), aint(r), anint(r), fraction(r), spacing(r), &
      rrspacing(r), scale(r, 3), set_exponent(-r, 1), nearest(r, 1d0), r**(-2), exp(r), atan2(r, 1d0), gamma(r), erf(r), &
      hypot(r, 1d0), abs(z), real(sqrt(z)), aimag(exp(z)), real(z**3), aimag(z/conjg(z)), norm2(m*r), &
      sind(m*r*8), cosd(m*r*8), tand(r), atan2d(r, 1d0), bessel_jn(0, 2, -r)]) &
      > 1d-14*abs(reals))) error stop 'reals'
    if (any([sind(180d0*m(1, 2)), cosd(90d0*m(1, 2)), asind(1d0*m(2, 1)) + 90] /= 0)) error stop 'right angles'
  end subroutine
end program

! Intrinsics give the same in a compute region as on the host.
program intrinsics_in_kernels
  implicit none
  integer, parameter :: n = 8, kinds = 15
  real(8) :: on_host(kinds, n), on_device(kinds, n)
  integer :: i

  do i = 1, n
    call evaluate(i, on_host(:, i))
  end do
  !$acc parallel loop
  do i = 1, n
    call evaluate(i, on_device(:, i))
  end do
  if (.not. all(abs(on_device - on_host) <= 1d-12*abs(on_host))) error stop 1
  call known_values([0d0, 48d0, -huge(1d0), tiny(1d0)/4], 'abcabd  ')
  call whole_arrays()
  print '(a)', 'ok'

contains

  subroutine evaluate(i, r)
    integer, intent(in) :: i
    real(8), intent(out) :: r(kinds)
    real(8) :: x, m(3, 3), v(3), w(5)
    complex(8) :: z
    character(8) :: text
    integer :: k
    x = i*0.1d0; z = cmplx(x, 1 - x, 8)
    m = reshape([(k*x, k=1, 9)], [3, 3]); v = [x, 1d0, 2d0]; w = [(mod(k*i, 7), k=1, 5)]
    r(1) = sin(x) + tan(x) + asin(x) + atan2(x, 2d0) + cosh(x) + atanh(x)
    r(2) = exp(x) + log10(x) + x**x + x**i + erfc(x) + gamma(x) + log_gamma(x) + hypot(x, x)
    r(3) = bessel_j0(x) + bessel_j1(x) + bessel_y0(x) + bessel_y1(x)
    r(4) = modulo(-x, 0.37d0) + dim(x, 0.3d0) + anint(7*x) + aint(3*x) + floor(7*x)
    r(5) = abs(exp(z) + log(z) + sqrt(z) + z**z + tan(z) + asin(z))
    r(6) = popcnt(i) + leadz(i) + trailz(i) + abs(4_8 - i) + ishftc(i, 2, 5) + transfer(real(i), k)
    r(7) = sum(matmul(m, transpose(m))) + norm2(v) + sum(maxval(m, 1))
    r(8) = dot_product(cshift(w, i), w)
    r(9) = dot_product(eoshift(w, 1), w)
    r(10) = sum(maxloc(m)) + minloc(w, 1) + 10*findloc(w, 3d0, 1)
    r(11) = sum(pack(w, w > 2)) + sum(unpack(v, [.true., .false., .true.], 0d0))
    text = 'ab'//achar(96 + i)
    r(12) = merge(1, 2, text == 'abc' .or. text > 'abe')
    text = adjustr(text)
    r(13) = len_trim(text)
    text = trim(adjustl(text))//repeat('x', mod(i, 3))
    r(14) = len_trim(text)
    select case (text(1:3))
    case ('abd')
      r(15) = 1
    case default
      r(15) = 2
    end select
  end subroutine

  subroutine known_values(x, text)
    real(8), intent(in) :: x(4)
    character(*), intent(in) :: text
    logical :: right(10)
    !$acc serial copyout(right)
    right(1) = all(exponent(x) == [0, 6, 1024, -1023])
    right(2) = all(fraction(x) == [0d0, 0.75d0, -nearest(1d0, -1d0), 0.5d0])
    right(3) = all(spacing(x) == [tiny(x), 2d0**(-47), 2d0**971, tiny(x)])
    right(4) = rrspacing(-x(2)) == 0.75d0*2d0**53 .and. spacing(real(x(2))) == 2.0**(-18)
    right(5) = scale(x(2), -4) == 3 .and. all(set_exponent(x(1:2), 2) == [0, 3])
    right(6) = nearest(x(2), 1.0) == 48 + 2d0**(-47) .and. nearest(x(2), -1.0) == 48 - 2d0**(-47)
    right(7) = all([index(text, 'ab'), index(text, 'ab', .true.), index(text, 'ba')] == [1, 4, 0])
    right(8) = all([index(text, ''), index(text, '', .true.), index(text(1:1), 'ab')] == [1, 9, 0])
    right(9) = all([scan(text, 'dc'), scan(text, 'ac', .true.), scan(text, 'x')] == [3, 4, 0])
    right(10) = all([verify(text, 'ab'), verify(text, ' d', .true.), verify(text, 'abcd ')] == [3, 5, 0])
    !$acc end serial
    if (.not. all(right)) error stop 2
  end subroutine

  subroutine whole_arrays()
    integer :: a(20, 20), b(20, 20), c(20, 20), flat(400), found(2), total, rounds
    a = reshape([(mod(7*i, 13), i=1, 400)], [20, 20])
    !$acc kernels
    b = cshift(a, 1, 2) + eoshift(transpose(a), -2)
    c = matmul(a, b)
    flat = reshape(c, [400])
    found = findloc(a, 12)
    total = sum(pack(b, a > 5))
    rounds = 0
    do while (maxval(flat) > 0)
      flat = flat/2
      rounds = rounds + 1
    end do
    !$acc end kernels
    if (any(b /= cshift(a, 1, 2) + eoshift(transpose(a), -2)) .or. any(c /= matmul(a, b))) error stop 3
    if (any(found /= [11, 1]) .or. total /= sum(b, a > 5) .or. rounds /= 32 - leadz(maxval(c))) error stop 4
  end subroutine
end program

! Integers of 16 bytes go to and from reals as on the host, and those of 2 bytes are right in pairs.
program integers_of_every_width
  implicit none
  integer, parameter :: n = 126
  type flags
    integer(1) :: shared, own(3)
  end type
  type(flags) :: packed
  integer(16) :: wide(n), from_double(n), from_single(n)
  real(8) :: double(n)
  real :: single(n)
  integer(2) :: pairs(2, n)
  integer :: i
  ! Some lie just past the middle between two reals.
  wide = [((-1)**i*(2_16**i + 2_16**max(i - merge(24, 53, mod(i, 3) == 0), 0) + 1), i = 1, n)]
  pairs = reshape([(int(200*i - 25000, 2), i = 1, 2*n)], shape(pairs))
  packed = flags(0, 0)
  !$acc parallel loop copy(packed)
  do i = 1, n
    double(i) = wide(i)
    single(i) = wide(i)
    from_double(i) = double(i)*0.75d0
    from_single(i) = nint(single(i), 16)
    pairs(1, i) = max(pairs(1, i) + 3_2, 7_2)
    pairs(2, i) = max(pairs(2, i) + 4_2, 7_2)
    !$acc atomic
    packed%shared = ior(packed%shared, int(2**mod(i, 7), 1))
    if (i <= 3) packed%own(i) = int(i, 1)
  end do
  if (any(double /= real(wide, 8)) .or. any(single /= real(wide))) error stop 1
  if (any(from_double /= int(double*0.75d0, 16)) .or. any(from_single /= int(single, 16))) error stop 2
  if (any([pairs] /= [(max(200*i - 25000 + 4 - mod(i, 2), 7), i = 1, 2*n)])) error stop 3
  if (packed%shared /= 127 .or. any(packed%own /= [1, 2, 3])) error stop 4
  print '(a)', 'ok'
end program

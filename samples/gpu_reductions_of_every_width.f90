! Inner reductions on values narrower and wider than a shuffle's 32 bits, used by the code that follows them, and a
! sum of inexact numbers that must come out the same, bit for bit, every time.
program gpu_reductions_of_every_width
  implicit none
  integer, parameter :: n = 150, rows = 6, planes = 2
  integer(1) :: tiny_max
  integer(2) :: short_sum
  integer(8) :: long_bits
  real(4) :: least
  complex(8) :: turn
  logical(1) :: found
  real(8) :: results(6, rows, planes), by_plane(planes), plane_sum, sums(3), total
  integer :: i, j, k, round

  !$acc parallel loop gang num_workers(4) private(plane_sum) copyout(results, by_plane)
  do k = 1, planes
    plane_sum = 0.5d0
    !$acc loop worker private(tiny_max, short_sum, long_bits, least, turn, found) reduction(+:plane_sum)
    do j = 1, rows
      tiny_max = -100; short_sum = int(k, 2); long_bits = 1; least = 1e9; turn = (2, 0); found = .false.
      !$acc loop vector reduction(max:tiny_max) reduction(+:short_sum) reduction(ior:long_bits) &
      !$acc   reduction(min:least) reduction(*:turn) reduction(.or.:found)
      do i = 1, n
        tiny_max = max(tiny_max, int(-1 - mod(i, 50) - j, 1))
        short_sum = short_sum - int(i, 2)
        long_bits = ior(long_bits, ishft(1_8, 40 + mod(i, j)))
        least = min(least, real(abs(i - 99) + j))
        turn = turn*(0d0, 1d0)
        found = found .or. i == 50*j
      end do
      results(:, j, k) = [real(tiny_max, 8), real(short_sum, 8), real(long_bits, 8), real(least, 8), real(turn), &
        merge(1d0, 0d0, found)]
      plane_sum = plane_sum + least
    end do
    by_plane(k) = plane_sum
  end do
  do k = 1, planes
    do j = 1, rows
      if (any(results(:, j, k) /= [-1d0 - j, k - n*(n + 1)/2d0, 1 + 2d0**40*(2**j - 1), 1d0*j, -2d0, &
        merge(1d0, 0d0, j <= 3)])) error stop 1
    end do
  end do
  if (any(by_plane /= 0.5d0 + rows*(rows + 1)/2)) error stop 2

  do round = 1, size(sums)
    total = 0
    !$acc parallel loop reduction(+:total)
    do i = 1, 20000
      total = total + 1d0/i
    end do
    sums(round) = total
  end do
  if (any(sums /= sums(1)) .or. abs(sums(1) - 10.480728217229d0) > 1d-11) error stop 3
  print '(a)', 'ok'
end program

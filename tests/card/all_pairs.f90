! Inner loops that read the same data in every outer iteration, which a block may load once for all its lanes.
program all_pairs
  implicit none
  integer, parameter :: m = 300
  integer :: n, i, j, total, nearest, gap, least, carried
  integer, allocatable :: p(:), sums(:), owner(:), counted(:)
  integer :: q(2, -3:m)
  integer(1) :: weight(-3:m)

  n = 1300 + command_argument_count()
  p = [(mod(i*31, 1009), i=1, n)]
  q = reshape([(mod(i*17, 997), i=1, size(q))], shape(q))
  weight = [(int(mod(j + 3, 5), 1), j=-3, m)]
  allocate (sums(n), owner(n), counted(n))
  total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, n
    gap = i
    !$acc loop reduction(+:gap)
    do j = -3, m
      gap = gap + weight(j)*abs(q(1, j) - p(i)) - q(2, j)
    end do
    sums(i) = gap
    total = total + mod(gap, 7)
  end do
  if (any(sums /= [(i + sum(weight*abs(q(1, :) - p(i)) - q(2, :)), i=1, n)]) .or. total /= sum(mod(sums, 7))) error stop 1

  ! Backwards, in order, and with a read that only a condition makes safe.
  !$acc parallel loop gang vector
  do i = 1, n
    least = huge(least)
    !$acc loop seq
    do j = m, -3, -1
      if (abs(q(1, j) - p(i)) <= least) then
        least = abs(q(1, j) - p(i))
        nearest = j
      end if
    end do
    owner(i) = nearest
    least = 0
    do j = 1, 2*m
      if (j <= m) least = least + q(2, j)
    end do
    counted(i) = least + j
  end do
  if (any(owner /= [(minloc(abs(q(1, :) - p(i)), 1) - 4, i=1, n)]) .or. any(counted /= sum(q(2, 1:)) + 2*m + 1)) error stop 2

  ! A gang hands its variable from one iteration to the next.
  carried = 0
  !$acc parallel loop gang firstprivate(carried)
  do i = 1, n
    gap = 0
    !$acc loop vector reduction(+:gap)
    do j = 1, m
      gap = gap + q(1, j)
    end do
    sums(i) = gap + carried
    carried = 0
  end do
  if (any(sums /= sum(q(1, 1:)))) error stop 3
  print '(a)', 'ok'
end program

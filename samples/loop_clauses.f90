! Schedules, private data and reductions on parts of arrays.
program loop_clauses
  use openacc
  implicit none
  integer, parameter :: n = 60
  integer :: a(n), grid(n, 7), i, j

  call counted_gangs()
  call ordered_loops()
  call forced_collapse()
  call private_subarrays()
  call partial_reductions(grid(n:1:-2, 1))
  call reduction_around_a_loop()
  call last_values()
  call concurrent_loops()
  print '(a)', 'ok'

contains

  subroutine counted_gangs()
    integer :: gangs, turn, turns(12)
    gangs = 0
    !$acc parallel num_gangs(2, 3) reduction(+:gangs) device_type(emu) num_gangs(5)
    gangs = gangs + 1
    !$acc end parallel
    if (gangs /= merge(5, 6, acc_get_device_type() == acc_device_emu)) error stop 1

    ! Each gang counts the iterations that it is dealt.
    turn = 0
    !$acc parallel num_gangs(2) firstprivate(turn) copyout(turns)
    !$acc loop gang(static:3)
    do i = 1, 12
      turn = turn + 1
      turns(i) = turn
    end do
    !$acc end parallel
    if (any(turns /= [1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6])) error stop 2

    ! A gang's scalar lasts from one loop to the next.
    !$acc parallel num_gangs(3) private(turn) copyout(turns)
    !$acc loop gang(static:1)
    do i = 1, 12
      turn = i
    end do
    !$acc loop gang(static:1)
    do i = 1, 12
      turns(i) = turn
    end do
    !$acc end parallel
    if (any(turns /= [(10, 11, 12, i=1, 4)])) error stop 13

    ! Only the second dimension shares this loop, so each of the first two runs all of it.
    a = 0
    !$acc parallel num_gangs(2, 3)
    !$acc loop gang(dim:2)
    do i = 1, n
      !$acc atomic
      a(i) = a(i) + 1
    end do
    !$acc end parallel
    if (any(a /= 2)) error stop 3
  end subroutine

  subroutine ordered_loops()
    a = 1
    !$acc parallel loop seq num_gangs(1)
    do i = 2, n
      a(i) = a(i - 1) + 1
    end do
    !$acc parallel loop auto
    do i = n - 1, 1, -1
      a(i) = a(i + 1) + 1
    end do
    if (a(1) /= 2*n - 1) error stop 4
  end subroutine

  subroutine forced_collapse()
    integer :: offset
    !$acc parallel loop collapse(force:2) private(offset)
    do j = 1, 7
      offset = 100*j
      do i = 1, n
        grid(i, j) = offset + i
      end do
    end do
    if (any(grid /= reshape([((100*j + i, i=1, n), j=1, 7)], [n, 7]))) error stop 5
  end subroutine

  subroutine private_subarrays()
    integer :: work(-5:1000), weights(4, 4)
    work = -1
    weights = reshape([(i, i=1, 16)], [4, 4])
    !$acc parallel loop gang vector private(work(10:12)) firstprivate(weights(2:3, 2:3))
    do i = 1, n
      work(10) = i*weights(2, 2)
      work(12) = work(10) + weights(3, 3)
      a(i) = work(12)
    end do
    if (any(a /= [(6*i + 11, i=1, n)]) .or. any(work /= -1)) error stop 6
  end subroutine

  subroutine partial_reductions(backwards)
    integer :: backwards(:)
    type :: statistics
      integer :: highest = 0
      complex :: total = 0
    end type
    type :: moments
      real :: mass, first(2)
    end type
    type(statistics) :: s
    type(moments) :: m(2)
    integer :: bins(0:9), corners(3, 3)
    bins = 1; corners = 1; backwards = 0; a = 1
    !$acc parallel loop reduction(+:bins(2:4), corners(1:2, 2:3), backwards, a(7), s%total) reduction(max:s%highest)
    do i = 1, n
      bins(2 + mod(i, 3)) = bins(2 + mod(i, 3)) + 1
      corners(1 + mod(i, 2), 3) = corners(1 + mod(i, 2), 3) + 1
      backwards(1 + mod(i, 2)) = backwards(1 + mod(i, 2)) + i
      a(7) = a(7) + a(8)
      s%total = s%total + cmplx(1, i)
      s%highest = max(s%highest, i)
    end do
    if (any(bins /= [1, 1, 21, 21, 21, 1, 1, 1, 1, 1]) .or. any(corners(:, 3) /= [31, 31, 1])) error stop 7
    if (any(backwards(1:3) /= [930, 900, 0]) .or. a(7) /= n + 1) error stop 8
    if (s%total /= (60, 1830) .or. s%highest /= n) error stop 9

    m = moments(1, 0)
    !$acc parallel loop reduction(+:m)
    do i = 1, n
      m(1 + mod(i, 2)) = moments(m(1 + mod(i, 2))%mass + 1, m(1 + mod(i, 2))%first + [i, 2])
    end do
    if (any(m%mass /= 31) .or. any(m(1)%first /= [930, 60]) .or. any(m(2)%first /= [900, 60])) error stop 12
  end subroutine

  ! The variable's value is under way while an inner loop runs.
  subroutine reduction_around_a_loop()
    integer :: total, so_far, columns
    grid = 1; total = 0; columns = sum(grid(1, :))
    !$acc parallel loop gang vector reduction(+:total)
    do i = 1, n
      so_far = total
      do j = 1, columns
        so_far = so_far + grid(i, j)
      end do
      total = so_far
    end do
    if (total /= 7*n) error stop 14
  end subroutine

  ! `kernels` means what the loops mean without it.
  subroutine last_values()
    integer :: k, square
    !$acc kernels
    do k = 1, n, 7
      square = k*k
      a(k) = square
    end do
    !$acc end kernels
    if (k /= 64 .or. square /= 57*57) error stop 10
  end subroutine

  subroutine concurrent_loops()
    integer :: total, start, twice
    total = 0; start = 5; twice = -1
    !$acc kernels
    do concurrent (j=1:7, i=1:n, i /= j) local(twice) local_init(start) reduce(+:total)
      twice = 2*i
      start = start + twice
      total = total + start
    end do
    !$acc end kernels
    if (total /= 7*(5*n + n*(n + 1)) - 35 - 56 .or. start /= 5 .or. twice /= -1) error stop 11
  end subroutine
end program

! flags: -fopenmp
! Loops whose bounds are results too, that wait for one another, that form triangles, and that later versions spell anew.
program loops
  use omp_lib
  implicit none
  integer :: i, j, n, count, bins(8), grid(0:40, 0:30), expected(0:40, 0:30), round

  do round = 1, 20
    n = 100; count = 0
    !$omp parallel do lastprivate(n) reduction(+:count) num_threads(8)
    do i = 1, n
      n = -i; count = count + 1
    end do
    if (n /= -100 .or. count /= 100) error stop 1
    !$omp parallel do reduction(+:count) num_threads(8)
    do i = 1, count
      count = count + 1
    end do
    if (count /= 200) error stop 2
  end do

  ! Small loops run on one thread, and large ones on the team, with one result.
  do round = 0, 5
    count = 0; n = 0
    !$omp parallel do collapse(2) reduction(+:count) lastprivate(n)
    do j = 1, 10**round
      do i = 1, 2
        n = i*j; count = count + i
      end do
    end do
    if (count /= 3*10**round .or. n /= 2*10**round) error stop 8
  end do

  grid = 1; expected = 1
  !$omp parallel do ordered(2) schedule(dynamic) num_threads(2)
  do j = 1, 30
    do i = 2, 40, 2
      !$omp ordered depend(sink: j - 1, i) depend(sink: j, i - 2)
      grid(i, j) = mod(grid(i - 2, j) + 3*grid(i, j - 1), 1009)
      !$omp ordered depend(source)
    end do
  end do
  do j = 1, 30
    do i = 2, 40, 2
      expected(i, j) = mod(expected(i - 2, j) + 3*expected(i, j - 1), 1009)
    end do
  end do
  if (any(grid /= expected)) error stop 3

  bins = 1
  !$omp parallel do collapse(2) reduction(+:bins(2:4)) num_threads(3)
  do j = 1, 10
    do i = 1, j
      bins(2 + mod(i, 3)) = bins(2 + mod(i, 3)) + 1
    end do
  end do
  if (any(bins /= [1, 16, 23, 19, 1, 1, 1, 1])) error stop 4

  count = 0; n = -1
  !$omp parallel num_threads(3)
  !$omp loop reduction(+:count)
  do i = 1, 50
    !$omp loop reduction(+:count)
    do j = 1, 2
      count = count + j
    end do
  end do
  !$omp masked filter(2)
  n = omp_get_thread_num()
  !$omp end masked
  !$omp end parallel
  if (count /= 150 .or. n /= 2) error stop 5

  !$omp parallel masked taskloop reduction(+:count) grainsize(7) num_threads(3)
  do i = 1, 100
    count = count + i
  end do
  if (count /= 5200) error stop 6

  !$omp parallel master num_threads(2)
  !$omp task depend(out:n)
  n = 9
  !$omp end task
  !$omp taskwait depend(in:n)
  if (n /= 9) error stop 7
  !$omp end parallel master
  print *, 'ok'
end program

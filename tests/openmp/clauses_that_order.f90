! flags: -fopenmp
! Clauses that let iterations depend on one another: those that take the threads away, and a schedule for the teams.
program clauses_that_order
  implicit none
  integer, parameter :: n = 500
  integer :: a(n), i, distance, running

  do distance = 1, n/2, n/2 - 1
    a = 1
    !$omp target teams distribute parallel do if(distance >= n/2)
    do i = distance + 1, n
      a(i) = a(i - distance) + 1
    end do
    !$omp target parallel do if(parallel: distance >= n/2)
    do i = distance + 1, n
      a(i) = a(i - distance) + a(i)
    end do
    !$omp target parallel do num_threads(distance)
    do i = distance + 1, n
      a(i) = max(a(i - distance) + 1000, a(i))
    end do
    if (a(n) /= merge(1 + 1000*(n - 1), 1001, distance == 1)) error stop 1
  end do

  !$omp target teams num_teams(4) map(from: a)
  !$omp distribute dist_schedule(static, 10)
  do i = 1, n
    a(i) = i
  end do
  !$omp distribute parallel do dist_schedule(static, 10)
  do i = 1, n
    a(i) = a(i) + 1
  end do
  !$omp end target teams
  if (any(a /= [(i + 1, i = 1, n)])) error stop 2

  a = 1
  !$omp target parallel do schedule(static, 10)
  do i = 1, n
    if (mod(i, 10) /= 1) a(i) = a(i - 1) + 1
  end do
  if (sum(a) /= 55*n/10) error stop 3

  !$omp target teams distribute thread_limit(1)
  do distance = 0, n/2, n/2
    !$omp parallel do
    do i = distance + 2, distance + n/2
      a(i) = a(i - 1) + 1
    end do
  end do
  if (a(n) /= n/2) error stop 4

  !$omp target teams num_teams(1)
  distance = 0
  !$omp distribute parallel do reduction(+: distance)
  do i = 1, n
    distance = distance + i
  end do
  a(1) = distance
  !$omp end target teams
  if (a(1) /= n*(n + 1)/2) error stop 5

  ! One thread keeps its copies from one iteration to the next.
  do distance = 1, 2
    a = 0; running = 0
    !$omp target
    !$omp parallel do num_threads(distance) firstprivate(running)
    do i = 1, n
      running = merge(running + 1, i, distance == 1)
      a(i) = running
    end do
    !$omp end target
    if (sum(a) /= n*(n + 1)/2) error stop 6
  end do
  !$omp target parallel do schedule(static, 10) private(running)
  do i = 1, n
    if (mod(i, 10) == 1) running = 0
    running = running + 1
    a(i) = running
  end do
  if (sum(a) /= 55*n/10) error stop 7

  distance = 1 + command_argument_count()
  a = 1
  !$omp target
  !$omp parallel do num_threads(distance)
  do i = 2, n
    if (i > n) go to 5
    a(i) = a(i - distance) + 1
5   continue
  end do
  !$omp end target
  if (a(n) /= n) error stop 8
  a = 1
  !$omp target teams distribute thread_limit(distance)
  do running = 1, 1
    !$omp parallel do
    do i = 2, n
      a(i) = a(i - distance) + 1
    end do
  end do
  if (a(n) /= n) error stop 9
  !$omp target teams num_teams(distance)
  running = 0
  !$omp distribute parallel do reduction(+: running)
  do i = 1, n
    running = running + i
  end do
  a(1) = running
  !$omp end target teams
  if (a(1) /= n*(n + 1)/2) error stop 10
  print '(a)', 'ok'
end program

! flags: -fopenmp
! Clauses that let iterations depend on one another: those that take the threads away, and a schedule for the teams.
program clauses_that_order
  implicit none
  integer, parameter :: n = 500
  integer :: a(n), i, distance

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
  print '(a)', 'ok'
end program

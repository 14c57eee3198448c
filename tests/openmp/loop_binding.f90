! flags: -fopenmp
! Who runs a `loop`, what it leaves in its index, and the constructs for one thread of a team.
program loop_binding
  implicit none
  integer, parameter :: n = 40
  integer :: own(n), sums(8), a(n), i, j, last(3)

  !$omp target teams num_teams(4) private(own) map(from: sums)
  !$omp loop bind(thread)
  do i = 1, n
    own(i) = i
  end do
  !$omp distribute
  do j = 1, 8
    sums(j) = j*sum(own)
  end do
  !$omp end target teams
  if (any(sums /= [(j*n*(n + 1)/2, j = 1, 8)])) error stop 1

  !$omp target map(from: a, last)
  !$omp loop
  do i = 1, n, 3
    a(i) = i
  end do
  last(1) = i
  !$omp simd
  do j = n, 1, -1
    a(j) = j
  end do
  last(2) = j
  !$omp end target
  i = 0
  !$omp loop bind(thread)
  do i = 1, n
    a(i) = 0
  end do
  last(3) = i
  if (any(last /= [43, 0, n + 1])) error stop 2

  !$omp target parallel map(tofrom: a, last)
  !$omp single
  last(1) = 7
  !$omp end single
  !$omp loop
  do i = 1, n
    a(i) = last(1)*i
  end do
  !$omp barrier
  !$omp master
  last(2) = sum(a)
  !$omp end master
  !$omp end target parallel
  if (last(2) /= 7*n*(n + 1)/2) error stop 3
  print '(a)', 'ok'
end program

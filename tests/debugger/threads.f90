program threads
  implicit none
  real :: field(-1:6), term, total
  integer :: i, unused
  real, allocatable :: weights(:)
  field = 2
  weights = [1, 2, 3]
  unused = 9
  term = -1
  total = 0
  !$omp parallel do private(term) reduction(+:total) num_threads(2)
  do i = -1, 6
    term = i*field(i)*weights(2)
    total = total + term ! @shared
  end do
  !$omp parallel num_threads(2)
  !$omp single
  do i = 1, 3
    !$omp task firstprivate(i)
    field(i) = i ! @task
    !$omp end task
  end do
  !$omp end single
  !$omp end parallel
  print '(a)', 'ok' ! @joined
end program

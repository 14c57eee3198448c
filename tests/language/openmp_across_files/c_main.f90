! Checks `threadprivate` through a module file and a common block, and OpenMP in fixed form.
! flags: -fopenmp
program main
  use state
  use omp_lib
  implicit none
  real :: count, spare(3)
  integer :: me
  common /tally/ count, spare
  !$omp threadprivate(/tally/, me)
  buffer = [1, 2]
  count = 10
  !$omp parallel num_threads(3) copyin(buffer, /tally/) default(none)
  call bump(me)
  seed = seed + me
  buffer = buffer*me
  !$omp end parallel
  !$omp parallel num_threads(3)
  if (me /= omp_get_thread_num() .or. seed /= 5 + me .or. count /= 10 + 3*me .or. any(buffer /= [me, 2*me])) error stop 1
  !$omp end parallel
  print '(a)', 'ok'
end program

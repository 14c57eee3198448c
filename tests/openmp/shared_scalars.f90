! flags: -fopenmp
! Threads share the scalars that no clause makes private, and a `parallel` has its own copies for all of its body.
module shared_scalars_counter
  implicit none
contains
  subroutine take(counter, number)
    !$omp declare target
    integer :: counter, number
    !$omp atomic capture
    counter = counter + 1
    number = counter
    !$omp end atomic
  end subroutine
end module

program shared_scalars
  use shared_scalars_counter
  implicit none
  integer, parameter :: n = 200
  integer :: a(n), b(n), totals(4), counter, number, i, j

  !$omp target teams distribute private(counter) map(from: totals)
  do j = 1, 4
    counter = 0
    !$omp parallel do private(number)
    do i = 1, n
      call take(counter, number)
    end do
    !$omp parallel do
    do i = 1, n
      if (i == 150) counter = 2*counter + j
    end do
    totals(j) = counter
  end do
  if (any(totals /= 2*n + [1, 2, 3, 4])) error stop 1

  ! The region's copy starts from the host's value, whatever the device has.
  counter = 1000
  !$omp target data map(to: counter)
  counter = 0
  !$omp target teams distribute parallel do private(number) map(from: a)
  do i = 1, n
    call take(counter, number)
    a(i) = number
  end do
  !$omp end target data
  if (sum(a) /= n*(n + 1)/2 .or. counter /= 0) error stop 2

  number = 2
  !$omp target map(a, b, number)
  !$omp parallel firstprivate(number) num_threads(1)
  number = number + 1
  a = number
  b = 2*number
  !$omp end parallel
  !$omp end target
  if (number /= 2 .or. any(a /= 3) .or. any(b /= 6)) error stop 3
  print '(a)', 'ok'
end program

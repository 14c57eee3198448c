! Checks OpenMP's tasks, and the runtime under threads: locks, output and random numbers.
! flags: -fopenmp
program main
  use omp_lib
  implicit none
  integer, parameter :: n = 64, draws = 2000
  integer :: i, j, x, y, z, last, squares(n), unit
  integer(omp_lock_kind) :: lock
  integer, allocatable :: list(:)
  real(8) :: drawn(draws)
  character(8) :: lines(n)

  call omp_set_num_threads(3)
  !$omp parallel private(list)
  !$omp single
  x = fibonacci(12)
  do i = 1, n
    list = [i, i]
    !$omp task
    squares(i) = product(list)
    !$omp end task
  end do
  !$omp taskwait
  if (x /= 144 .or. any(squares /= [(j*j, j = 1, n)])) error stop 'firstprivate by default'

  !$omp taskgroup
  do i = 1, 20
    !$omp task depend(inout: x)
    x = mod(3*x + i, 1000)
    !$omp end task
    !$omp task depend(in: x) depend(out: squares(i)) priority(1) untied
    squares(i) = x
    !$omp end task
  end do
  !$omp end taskgroup
  y = 144
  do i = 1, 20
    y = mod(3*y + i, 1000)
    if (squares(i) /= y) error stop 'depend'
  end do

  !$omp task if(.false.) final(.true.) shared(z)
  z = merge(1, 0, omp_in_final())
  !$omp end task
  if (z /= 1) error stop 'an undeferred task'
  !$omp taskloop collapse(2) grainsize(5) lastprivate(last)
  do j = 0, 7
    do i = 1, 8
      last = 8*j + i
      squares(last) = -last
    end do
  end do
  if (last /= n .or. any(squares /= [(-j, j = 1, n)])) error stop 'taskloop'
  !$omp end single
  !$omp end parallel

  x = 0
  call omp_init_lock(lock)
  open(newunit=unit, status='scratch')
  !$omp parallel
  !$omp do schedule(dynamic)
  do i = 1, n
    write(lines(i), '(i0)') i
    write(unit, *) i, (i, j = 1, 2)
    call omp_set_lock(lock)
    x = x + i
    call omp_unset_lock(lock)
  end do
  !$omp do
  do i = 1, draws
    call random_number(drawn(i))
  end do
  !$omp end parallel
  call omp_destroy_lock(lock)
  rewind(unit)
  do i = 1, n
    read(lines(i), *) j
    read(unit, *) y, z, last
    if (j /= i .or. y /= z .or. y /= last) error stop 'output'
    x = x - y
  end do
  if (x /= 0) error stop 'locks'
  if (any([(count(drawn == drawn(i)), i = 1, draws)] /= 1)) error stop 'random numbers'
  print '(a)', 'ok'
contains
  recursive integer function fibonacci(m) result(f)
    integer, intent(in) :: m
    integer :: a, b
    f = m
    if (m < 2) return
    !$omp task shared(a)
    a = fibonacci(m - 1)
    !$omp end task
    !$omp task shared(b)
    b = fibonacci(m - 2)
    !$omp end task
    !$omp taskwait
    f = a + b
  end function
end program

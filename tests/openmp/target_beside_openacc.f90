! Checks `target` constructs, OpenMP's defaults, one present table with OpenACC, and host threads that drive queues.
! flags: -fopenmp -stdpar -gpu=mem:separate
module tables
  implicit none
  integer :: factor = 3
  !$omp declare target(factor)
  integer :: own(20000)
  !$omp threadprivate(own)
contains
  integer function scaled(x)
    !$omp declare target
    integer, intent(in) :: x
    scaled = factor*x
  end function
end module

program main
  use omp_lib
  use openacc
  use tables
  implicit none
  integer, parameter :: n = 40
  integer :: a(n), b(n, 4), i, j, q, s, total, ticket, last, pair(2)
  character :: mark
  logical :: on_host, apart

  !$omp target map(from: on_host)
  on_host = omp_is_initial_device()
  !$omp end target
  if (on_host .eqv. omp_get_num_devices() > 0) error stop 'where it runs'
  apart = all(acc_get_device_type() /= [acc_device_host, acc_device_multicore])

  a = 1
  !$omp target enter data map(to: a) device(omp_get_default_device())
  if (.not. acc_is_present(a)) error stop 'one table'
  do concurrent (i = 1:n)
    a(i) = a(i) + i
  end do
  total = 0
  !$omp target teams distribute parallel do reduction(+:total) lastprivate(last) nowait depend(out: a)
  do i = 1, n
    last = scaled(a(i))
    total = total + last
  end do
  !$omp taskwait
  if (total /= 3*860 .or. last /= 123 .or. apart .and. a(n) /= 1) error stop 'resident data'
  !$omp target update from(a(n:n))
  if (a(n) /= 41) error stop 'update'
  a = 5
  !$omp target teams loop map(always, to: a)
  do i = 1, n
    a(i) = 2*a(i)
  end do
  !$omp target exit data map(from: a)
  if (any(a /= 10)) error stop 'always'

  s = 1
  !$omp target data map(to: s) map(from: b)
  s = 2
  !$omp target
  !$omp teams distribute private(q)
  do j = 1, 4
    q = s*j
    !$omp parallel do
    do i = 1, n
      b(i, j) = q
    end do
  end do
  !$omp end teams distribute
  !$omp end target
  !$omp end target data
  if (any(b /= spread([2, 4, 6, 8], 1, n))) error stop 'a scalar is firstprivate inside a data region too'
  !$omp target defaultmap(tofrom: scalar)
  s = 7
  !$omp end target
  if (s /= 7) error stop 'defaultmap'

  mark = 'a'
  !$omp target teams distribute lastprivate(pair)
  do i = 1, n
    pair = [i, -i]
    if (i == 3) mark = 'b'
  end do
  if (any(pair /= [n, -n]) .or. mark /= 'b') error stop 'lastprivate, and a shared string'
  !$omp target map(from: last)
  s = 0
  !$omp parallel do
  do i = 1, n
    if (i /= 5) cycle
    s = i
    a(i) = s
  end do
  last = s
  !$omp end target
  if (last /= 5) error stop 'threads share a scalar'

  ticket = 0
  !$omp target teams distribute parallel do private(q) num_teams(3)
  do i = 1, n
    !$omp atomic capture
    ticket = ticket + 1
    q = ticket
    !$omp end atomic
    a(q) = q
  end do
  if (ticket /= 0 .or. any(a /= [(i, i = 1, n)])) error stop 'the teams share a firstprivate scalar'

  total = 0
  !$omp target map(total)
  !$omp parallel private(q)
  q = 0
  !$omp do
  do i = 2, n
    q = q + a(i)
  end do
  !$omp atomic
  total = total + q
  !$omp end parallel
  !$omp simd
  do i = 2, n
    a(i) = a(i) + 1
    b(i, 1) = a(i - 1)
  end do
  !$omp end target
  if (total /= 819 .or. b(n, 1) /= n) error stop 'values carried by a thread, and forward by simd'

  b = 1
  !$omp target parallel num_threads(1)
  !$omp do
  do j = 2, 4
    !$omp simd
    do i = 1, n
      a(i) = b(n + 1 - i, j - 1) + 1
    end do
    b(:, j) = a
  end do
  !$omp end target parallel
  if (any(b(:, 4) /= 4)) error stop 'a loop that stays sequential keeps one team'

  own = 1
  !$acc parallel loop num_gangs(4)
  do i = 1, size(own)
    own(i) = own(i) + 1
  end do
  if (any(own /= 2)) error stop 'the gangs use the threadprivate data of the thread that starts them'

  b = 1
  !$omp parallel do num_threads(2) schedule(static, 1) private(q)
  do j = 1, 4
    q = omp_get_thread_num() + 1
    !$acc parallel loop copy(b(:, j)) async(q)
    do i = 1, n
      b(i, j) = b(i, j) + j*q
    end do
    !$acc wait(q)
  end do
  if (any(b /= spread([2, 5, 4, 9], 1, n))) error stop 'threads with queues'
  print '(a)', 'ok'
end program

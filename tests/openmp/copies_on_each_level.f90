! flags: -fopenmp
! The private copies of `target`, `teams` and `parallel`, where OpenACC's clauses would mean something else.
program copies_on_each_level
  implicit none
  integer, parameter :: n = 100
  type :: pair
    integer :: x
  end type
  integer, target :: table(n, 3), shown
  integer, pointer :: column(:)
  integer :: a(n), work(2), totals(3), s, k, i, j
  type :: holder
    integer :: k = 0
    integer, allocatable :: v(:)
  end type
  type(pair) :: z
  type(holder) :: deep

  table = 0
  !$omp target teams distribute private(column)
  do j = 1, 3
    column => table(:, j)
    !$omp parallel do firstprivate(column)
    do i = 1, n
      column(i) = 1
    end do
  end do
  if (sum(table) /= 3*n) error stop 1

  s = 1; work = 1
  !$omp target map(s, work, a)
  !$omp teams distribute parallel do default(private) shared(a)
  do i = 1, n
    s = i; work = i
    a(i) = s + sum(work)
  end do
  !$omp end target
  if (s /= 1 .or. any(work /= 1) .or. sum(a) /= 3*n*(n + 1)/2) error stop 2

  z%x = 1; shown = 1
  !$omp target teams distribute lastprivate(s)
  do j = 1, 3
    if (j == 2) z = pair(5)
    if (j == 1) shown = 7
    !$omp parallel do private(s, z)
    do i = 1, n
      s = i; z = pair(i)
      table(i, j) = s + z%x
    end do
    s = j
  end do
  if (s /= 3 .or. z%x /= 5 .or. shown /= 7) error stop 3

  !$omp target teams distribute private(s, k, work) map(from: totals)
  do j = 1, 3
    s = 100; work = 10; k = j
    !$omp parallel reduction(+: s, work)
    s = 0; work = 0
    do k = 1, 2
      !$omp do
      do i = 1, n
        s = s + 1
      end do
      work(k) = k
    end do
    !$omp end parallel
    totals(j) = s + sum(work) + k
  end do
  if (any(totals /= 100 + 2*n + 23 + [1, 2, 3])) error stop 4

  s = 0; a = 0
  !$omp target firstprivate(s)
  !$omp teams distribute parallel do num_teams(5) private(k)
  do i = 1, n
    !$omp atomic capture
    s = s + 1
    k = s
    !$omp end atomic
    a(k) = 1
  end do
  !$omp end target
  if (s /= 0 .or. sum(a) /= n) error stop 5

  work = 1
  !$omp target data map(to: work)
  !$omp target
  work = 5
  !$omp end target
  !$omp target map(from: totals)
  !$omp teams distribute firstprivate(work)
  do j = 1, 3
    work(2) = j
    totals(j) = sum(work)
  end do
  !$omp end target
  !$omp end target data
  if (any(totals /= [6, 7, 8])) error stop 6

  i = 0
  !$omp target simd
  do i = 1, n
    a(i) = i
  end do
  if (i /= n + 1) error stop 7

  i = 9; s = 500
  !$omp target teams num_teams(1) map(totals, s)
  !$omp distribute parallel do reduction(max: s) num_threads(1)
  do i = 1, n
    s = i
  end do
  totals = i
  !$omp end target teams
  if (any(totals /= 9) .or. s /= 500) error stop 8

  k = -1
  !$omp target parallel map(k) num_threads(1)
  do k = 1, 2
    a(k) = k
  end do
  !$omp end target parallel
  if (k /= -1) error stop 13

  deep%v = [(2, i = 1, n)]
  !$omp target teams distribute parallel do default(firstprivate) shared(a)
  do i = 1, n
    deep%k = i
    a(i) = deep%k + deep%v(i)
  end do
  if (a(n) /= n + 2 .or. deep%k /= 0) error stop 11

  call fill()
  if (any(a /= 1)) error stop 9
  call fill(k, work)
  if (a(n) /= 2*n) error stop 10
  call add_up()
  s = 1
  call add_up(s, k)
  if (s /= 1 + n .or. k /= n) error stop 12
  print '(a)', 'ok'
contains
  subroutine add_up(total, last)
    integer, optional :: total, last
    integer :: i
    !$omp target teams distribute parallel do reduction(+: total) lastprivate(last)
    do i = 1, n
      if (present(total)) total = total + 1
      if (present(last)) last = i
    end do
  end subroutine

  subroutine fill(one, some)
    integer, optional :: one, some(:)
    integer :: i
    !$omp target teams distribute parallel do private(one, some)
    do i = 1, n
      a(i) = 1
      if (present(one) .and. present(some)) then
        one = i; some = i
        a(i) = one + some(2)
      end if
    end do
  end subroutine
end program

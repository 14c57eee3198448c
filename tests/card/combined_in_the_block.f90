! Reductions and atomics that a block combines first, beside ones that only look as if it could.
program combined_in_the_block
  implicit none
  integer, parameter :: n = 3000
  integer :: key(n), counts(700), chained(700), small(5), tops(9), order(n), mixed(2), rows(6), table(50, 6)
  integer :: i, j, bins, tickets, left
  real(8) :: a(n), h(16), wide(300), m(2), mean, largest, before, nested
  real(8), allocatable :: sized(:)

  key = [(1 + mod(i*37, 700), i=1, n)]
  a = [(mod(i, 11) - 3, i=1, n)]
  table = reshape(key(:300), shape(table))
  bins = 7 + command_argument_count()
  allocate (sized(bins))
  counts = 1; chained = 0; small = 2; tops = -5; h = 1; wide = 0; sized = 0
  !$acc parallel loop reduction(+:counts, chained, small, h, wide, sized) reduction(max:tops)
  do i = 1, n
    counts(key(i)) = counts(key(i)) + 3 - mod(i, 2)
    j = chained(key(i))
    chained(key(i)) = j + 1
    chained(key(i)) = j + 2
    small(1 + mod(i, 5)) = small(1 + mod(i, 5)) - 1
    tops(1 + mod(i, 8)) = max(tops(1 + mod(i, 8)), key(i))
    h(1 + mod(i, 16)) = h(1 + mod(i, 16)) + a(i)
    wide(1 + mod(i, 300)) = wide(1 + mod(i, 300)) + a(i)
    sized(1 + mod(i, bins)) = sized(1 + mod(i, bins)) + a(i)
  end do
  do j = 1, 700
    if (counts(j) /= 1 + sum([(3 - mod(i, 2), i=1, n)], key == j) .or. chained(j) /= 2*count(key == j)) error stop 1
  end do
  if (any(small /= 2 - n/5) .or. tops(9) /= -5 .or. any(tops(2:8) /= [(maxval(key(j::8)), j=1, 7)])) error stop 2
  if (any(h(2:) /= [(1 + sum(a(j::16)), j=1, 15)]) .or. any(wide(2:) /= [(sum(a(j::300)), j=1, 299)])) error stop 3
  if (any(sized(2:) /= [(sum(a(j::bins)), j=1, bins - 1)])) error stop 4

  m = [-9, 5]; left = n; rows = 0
  !$acc parallel loop copy(m, left)
  do i = 1, n
    !$acc atomic
    m(1) = max(m(1), a(i))
    !$acc atomic
    m(2) = m(2) + a(i)
    if (a(i) > 0) then
      !$acc atomic
      left = left - 1
    end if
  end do
  !$acc parallel loop gang copy(rows)
  do j = 1, 6
    !$acc loop vector
    do i = 1, 50
      !$acc atomic
      rows(j) = rows(j) + table(i, j)
    end do
  end do
  if (any(m /= [maxval(a), 5 + sum(a)]) .or. left /= count(a <= 0) .or. any(rows /= sum(table, 1))) error stop 5

  ! Each iteration's sum comes before its maximum, and its ticket after its own first step.
  mixed = 0; tickets = 0
  !$acc parallel loop copy(mixed)
  do i = 1, n
    !$acc atomic
    mixed(1) = mixed(1) - 1
    !$acc atomic
    mixed(1) = max(mixed(1), 0)
  end do
  !$acc parallel loop copy(tickets) copyout(order)
  do i = 1, n
    !$acc atomic
    tickets = tickets + 1
    !$acc atomic read
    order(i) = tickets
  end do
  if (mixed(1) /= 0 .or. minval(order) < 1 .or. maxval(order) /= n) error stop 6

  nested = 1
  !$acc parallel loop gang reduction(+:nested)
  do j = 1, 6
    !$acc loop vector reduction(+:nested)
    do i = 1, 50
      nested = nested + table(i, j)
    end do
  end do
  if (nested /= 1 + sum(table)) error stop 7

  ! Statements beside a reduction, with and without a dependence on its loop.
  !$acc kernels
  mean = sum(a)/n
  largest = maxval(a - mean)
  before = a(1)
  nested = 0
  do i = 1, n
    a(i) = a(i) + 1
    nested = nested + a(i)
  end do
  a(2) = nested + a(n)
  !$acc end kernels
  if (abs(mean - (nested - n)/n) > 1d-12 .or. largest /= 7 - mean .or. before /= -2 .or. a(2) /= nested + a(n)) error stop 8
  print '(a)', 'ok'
end program

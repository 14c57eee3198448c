! flags: -fopenmp
subroutine clauses(a, n)
  real :: a(n), kept
  !$omp threadprivate(kept) ! <- must be saved
  !$omp parallel schedule(static) ! <- not allowed
  !$omp end parallel
  !$omp parallel do private(n) reduction(+:n) ! <- more than one
  do i = 1, 9
  end do
  !$omp parallel do reduction(+:a(2)) ! <- a part of a variable
  do i = 1, 9
  end do
  !$omp teams ! <- outside a `target`
  !$omp end teams
  !$omp target
  !$omp critical ! <- inside a `target`
  !$omp end critical
  !$omp end target
end subroutine

subroutine nesting(a, n)
  real :: a(n)
  !$omp parallel do default(none) shared(n)
  do i = 1, n
    a(i) = 0 ! <- default(none)
    !$omp barrier ! <- closely nested
    if (i > 5) exit ! <- jump out
  end do
end subroutine

subroutine waits(a, n)
  real :: a(n)
  !$omp parallel do reduction(sum:a) ! <- not a reduction operator
  do i = 1, n
  end do
  !$omp do ordered(2) ! <- needs a rectangular nest
  do i = 1, n
  end do
end subroutine

subroutine astray(a, n, j)
  integer :: n, a(n), i, j, total
  !$omp parallel private(total)
  !$omp do reduction(+: total) ! <- only its own part
  do i = 1, n
    total = total + a(i)
  end do
  !$omp end parallel
  !$omp do ordered(1)
  do i = 2, n
    !$omp ordered depend(sink: j - 1) ! <- plus or minus
  end do
  !$omp target parallel do firstprivate(j) lastprivate(j) ! <- also `firstprivate`
  do i = 1, n
    j = i
  end do
end subroutine

subroutine several(a, n)
  real :: a(n, n)
  integer, parameter :: most = 9
  !$acc update self(a) asynk ! <- async
  !$acc parallel loop vector
  do j = 1, n
    !$acc loop gang ! <- cannot be inside
    do i = 1, n
      a(i, j) = 0
    end do
  end do
  !$acc enter data copy(a) ! <- not allowed
  !$acc parallel loop reduction(+:most) ! <- constant
  do i = 1, n
  end do
  !$acc parallel loop
  do i = 1, n
    if (a(i, 1) < 0) return ! <- jump out
  end do
  a = 0

  ! The lost statements cause no further errors.
  !$acc atomic
  a(1, 1) = a(1, 1) + ! <- expression
  !$acc parallel loop collapse(2)
  do j = 1, n
    do i = 1, ! <- expression
    end do
  end do
  go to 10
10 a = a* ! <- expression
end subroutine

subroutine jumps(a)
  real :: a(99, 99)
  !$acc serial copy(a)
  if (a(1, 1) < 0) return ! <- jump out
  !$acc end serial
  !$acc parallel loop collapse(2)
  do j = 1, 99
    do i = 1, j ! <- outer loop
      a(i, j) = 0
    end do
  end do
  !$acc parallel loop collapse(2) ! <- tightly nested
  do j = 1, 99
    a(1, j) = 0
  end do
end subroutine

subroutine jump_in(a)
  go to 10 ! <- into
  !$acc serial
10 a = 0
  !$acc end serial
end subroutine

subroutine levels(a)
  !$acc routine vector
  real :: a(99)
  !$acc loop worker ! <- routine vector
  do i = 1, 99
    a(i) = 0
  end do
end subroutine

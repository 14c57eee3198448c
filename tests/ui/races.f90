subroutine races(a, b, n)
  real :: a(n), b(n, n), work(9), line(99)
  !$acc parallel loop collapse(2)
  do j = 2, n
    do i = 1, n
      b(i, j) = b(i, j - 1) ! <- another iteration
    end do
  end do
  !$acc parallel loop gang
  do j = 1, n
    !$acc loop vector
    do i = 1, n
      a(i) = a(i) + b(i, j) ! <- every iteration of the parallel loop over `j`
    end do
  end do
  !$acc parallel loop
  do i = 1, 89
    line(i) = line(i + 10) ! <- another iteration
  end do

  ! Each of these is free of races.
  !$acc parallel loop
  do i = 1, 10
    line(i) = line(i + 10)
  end do
  !$acc parallel loop
  do j = 2, n
    do i = 1 + mod(j, 2), n, 2
      b(i, j) = b(i, j - 1)
    end do
  end do
  !$acc parallel private(work)
  !$acc loop gang
  do j = 1, n
    !$acc loop vector
    do i = 1, 9
      work(i) = b(i, j)
      work(i) = work(i)*2
      b(i, j) = work(i)
    end do
  end do
  !$acc end parallel
end subroutine

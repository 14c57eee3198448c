subroutine misplaced_clauses(a, total)
  real :: a(99, 99), total
  !$acc wait(-7) ! <- negative
  !$acc update self(a(0:99, 1)) ! <- outside the bounds
  !$acc data deviceptr(a) copy(a) ! <- another data clause
  !$acc end data
  !$acc parallel loop reduction(+:i) ! <- index
  do i = 1, 99
  end do
  !$acc parallel loop reduction(+:total)
  do j = 1, 99
    !$acc loop reduction(max:total) ! <- inside a reduction
    do i = 1, 99
      total = max(total, a(i, j))
    end do
  end do
  !$acc kernels loop gang
  do j = 1, 99
    !$acc loop vector(j) ! <- cannot change
    do i = 1, 99
      a(i, j) = 0
    end do
  end do
end subroutine

subroutine loop_clauses(a, s)
  real :: a(100, 50), s, t(4)
  integer :: i, j
  !$acc kernels present(a)
  !$acc loop independent gang(num:2, static:3) worker(4) vector(5) private(t) reduction(+:s)
  do i = 6, 70, 8
    t(1) = a(i, 1)
    s = s + t(1)
  end do
  !$acc loop auto
  do i = 2, 100
    a(i, 1) = a(i - 1, 1)
  end do
  !$acc end kernels
  !$acc parallel present(a)
  !$acc loop gang(dim:2, static:*)
  do j = 1, 50
    !$acc loop worker
    do i = 1, 100
      !$acc cache(readonly: a(i, j))
      a(i, j) = 0
    end do
  end do
  !$acc loop gang vector tile(16, *)
  do j = 1, 50
    do i = 1, 100
      a(i, j) = 1
    end do
  end do
  !$acc loop seq collapse(2)
  do j = 1, 50
    do i = 1, 100
      a(i, j) = 2
    end do
  end do
  !$acc end parallel
end subroutine

! flags: -Minfo
subroutine report(a, b, factor)
  implicit none
  real :: a(99, 99), b(99), factor, t
  integer :: i, j
  !$acc data copy(a)
  !$acc parallel loop ! <- runs in parallel
  do j = 1, 99
    t = factor*b(j)
    !$acc loop seq ! <- marked `seq`
    do i = 1, 3
      a(j, i) = t
    end do
  end do
  !$acc kernels ! <- implicit copy(b)
  do i = 2, 99 ! <- may write `b(i)` where another may read `b(i - 1)`
    b(i) = b(i - 1) + a(i, 1)
  end do
  !$acc end kernels
  !$acc end data
end subroutine

subroutine corners(n, node, cell)
  integer :: n, i, j, k
  real :: node(n + 1, n), cell(n, n), total
  !$acc kernels
  do j = 1, n ! <- loop over j, i runs in parallel: gang vector
    do i = 1, n
      total = 0
      do k = i, i + 1 ! <- sequentially
        total = total + node(k, j)
      end do
      cell(i, j) = total
    end do
  end do
  !$acc end kernels
end subroutine

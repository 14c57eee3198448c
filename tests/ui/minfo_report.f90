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

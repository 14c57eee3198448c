! A region without errors in its names is still held to OpenACC's rules.
subroutine two_regions(a)
  implicit none
  real :: a(99, 99)
  integer :: i, j
  !$acc data copy(a)
  k = 1 ! <- `k`
  !$acc parallel loop collapse(2)
  do j = 1, 99
    do k = 1, 99
      a(k, j) = 0
    end do
  end do
  !$acc parallel loop vector
  do j = 1, 99
    !$acc loop gang ! <- gang
    do i = 1, 99
      a(j, i) = 0
    end do
  end do
  !$acc end data
end subroutine

! flags: -cuda
subroutine clear(a)
  real :: a(10)
  integer :: i
  !$cuf kernel do ! <- kernels
  do i = 1, 10
    a(i) = 0
  end do
end subroutine

subroutine saxpy(a, x, y, n)
  implicit none
  integer, intent(in) :: n
  real(8), intent(in) :: a, x(n)
  real(8), intent(inout) :: y(n)
  integer :: i
  !$acc parallel loop
  do i = 1, n
    y(i) = y(i) + a*x(i)
  end do
end subroutine

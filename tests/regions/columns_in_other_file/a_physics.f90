module physics
  implicit none
  type settings
    integer :: top
    real(8) :: floor, extra(2)
  end type
  real(8) :: gain = 2
  real(8), parameter :: weights(3) = [1, 2, 4]
  !$acc declare copyin(gain)
contains
  pure subroutine column(i, n, levels, t, given, bonus)
    !$acc routine seq
    integer, intent(in) :: i, n, levels
    real(8), intent(inout) :: t(n, levels)
    type(settings), intent(in) :: given
    real(8), intent(in), optional :: bonus
    real(8) :: flux(3), carried
    integer :: k, m
    carried = 0
    flux = weights
    do k = given%top, levels
      if (t(i, k) > given%floor) carried = mod(carried + gain*t(i, k), 17d0)
      if (present(bonus)) carried = carried + bonus
      do m = 1, 3
        flux(m) = mod(flux(m) + weights(m)*carried, 13d0)
      end do
      t(i, k) = flux(1 + mod(k, 3)) + carried
    end do
  end subroutine

  subroutine columns(count, n, levels, t, given)
    !$acc routine vector
    integer, intent(in) :: count, n, levels
    real(8), intent(inout) :: t(n, levels)
    type(settings), intent(in) :: given
    real(8) :: before(n, levels)
    integer :: i, k
    !$acc loop vector
    do i = 1, count
      do k = 1, levels
        before(i, k) = t(i, k)
      end do
      call column(i, n, levels, t, given)
      do k = 2, levels
        if (before(i, k) > 3) t(i, k) = t(i, k) + before(i, k - 1)*given%extra(2)
      end do
    end do
  end subroutine
end module

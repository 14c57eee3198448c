! A procedure of another file, of which nothing is known, points a module's pointers elsewhere.
program p
  use held
  implicit none
  interface
    subroutine narrow(first)
      !$acc routine seq
      integer, value :: first
    end subroutine
  end interface
  integer :: r(4), i
  window => values
  v%p => values
  !$acc kernels
  r(1) = sum(window) + sum(v%p)
  call narrow(3)
  do i = 1, size(window)
    r(1 + i) = window(i)
  end do
  r(4) = sum(v%p)
  !$acc end kernels
  if (any(r /= [20, 3, 4, 6]) .or. size(window) /= 2) error stop 1
  counts = [0, 0]
  !$acc kernels
  call narrow(4)
  !$acc loop independent reduction(+:counts)
  do i = 1, 50
    counts(2) = counts(2) + 1
  end do
  !$acc end kernels
  if (.not. associated(window, values(4:)) .or. size(v%p) /= 4 .or. counts(2) /= 50) error stop 2
  print '(a)', 'ok'
end

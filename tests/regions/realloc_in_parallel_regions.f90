! Assignment reallocates in `kernels` and `parallel`, whole variables and components alike.
! a GPU stops: a compute region cannot reallocate it
program p
  implicit none
  type box
    integer, allocatable :: v(:), u(:)
  end type
  type(box), target :: x, many(50)
  type(box), pointer :: same
  integer, allocatable :: a(:), c(:, :)
  integer :: b(300), i, n, total, round
  b = [(i, i = 1, 300)]
  ! The second round of each size finds that all fits.
  do round = 2, 5
    n = 100*(round/2)
    !$acc kernels
    a = 2*b(1:n)
    x%v = a + 1
    do i = 1, size(x%v)
      x%v(i) = x%v(i) - a(i)
    end do
    total = sum(x%v)
    !$acc end kernels
    if (size(a) /= n .or. a(n) /= 2*n .or. total /= n .or. size(x%v) /= n) error stop 1
  end do
  same => x
  !$acc kernels
  do i = 1, 3
    a = [a, i]
    same%u = a(1:i)
    b(i) = size(x%u) + x%u(i)
  end do
  c = spread(a, 2, 3)
  !$acc end kernels
  if (size(a) /= 203 .or. any(b(:3) /= [3, 6, 9]) .or. any(shape(c) /= [203, 3]) .or. c(203, 3) /= 3) error stop 2
  !$acc parallel
  a = b(1:250)
  !$acc loop
  do i = 1, 250
    a(i) = -i
  end do
  !$acc end parallel
  if (size(a) /= 250 .or. sum(a) /= -31375) error stop 3
  !$acc parallel loop
  do i = 1, 50
    many(i)%v = a(1:i)
  end do
  !$acc kernels
  do i = 2, 50
    many(i)%v = a(1:size(many(i - 1)%v) + 2)
  end do
  !$acc end kernels
  if (any([(size(many(i)%v) - 2*i, i = 1, 50)] /= -1)) error stop 4
  print '(a)', 'ok'
end

! What a region or its callee does to pointer components is seen by the host, and by later regions.
program p
  implicit none
  type pair
    integer, pointer :: old(:) => null(), new(:) => null()
  end type
  type grid
    type(pair) :: sides(2)
  end type
  integer, target :: a(4), b(4), m(4, 30)
  type(pair) :: x, columns(30)
  type(grid) :: g
  integer :: i
  a = 1; b = 2; m = 0
  x%old => a; x%new => b
  !$acc serial
  x%new(1) = x%old(1) + 10
  call swap(x)
  !$acc end serial
  if (.not. (associated(x%old, b) .and. associated(x%new, a)) .or. x%old(1) /= 11) error stop 1
  !$acc data copyin(columns) copy(m)
  !$acc parallel loop
  do i = 1, 30
    columns(i)%new => m(2:, i)
  end do
  if (.not. associated(columns(30)%new, m(2:, 30))) error stop 2
  !$acc parallel loop
  do i = 1, 30
    columns(i)%new(1) = i
  end do
  !$acc end data
  if (sum(m(2, :)) /= 465 .or. columns(7)%new(1) /= 7) error stop 3
  !$acc kernels async
  g%sides(2) = x
  nullify(x%old)
  !$acc end kernels
  !$acc wait
  if (associated(x%old) .or. .not. associated(g%sides(2)%old, b)) error stop 4
  print '(a)', 'ok'
contains
  subroutine swap(both)
    type(pair) :: both
    integer, pointer :: kept(:)
    kept => both%old; both%old => both%new; both%new => kept
  end subroutine
end

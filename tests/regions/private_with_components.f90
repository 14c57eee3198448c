! Private copies of variables with allocatable components, assumed rank in clauses, and Cray pointers in a region.
module works
  implicit none
  type row
    integer, allocatable :: v(:)
  end type
  type work
    integer, allocatable :: t(:), spare(:)
    type(row), allocatable :: rows(:)
  end type
contains
  subroutine fill(w, k)
    !$acc routine seq
    type(work), intent(inout) :: w
    integer, intent(in) :: k
    w%t = k
    w%rows(2)%v = 2*k
  end subroutine

  subroutine add_rank(x)
    integer, intent(inout) :: x(..)
    !$acc data copy(x)
    !$acc kernels
    select rank (x)
    rank (0)
      x = x + 10
    rank (2)
      x = x + 2
      x(1, 1) = size(x)
    end select
    !$acc end kernels
    !$acc end data
  end subroutine
end module

program private_with_components
  use works
  implicit none
  type(work) :: w
  type(row), allocatable :: rows(:)
  integer :: a(40), grid(4, 6), n, i, k, view(4)
  integer(8) :: at
  pointer (at, view)

  w = work([1, 2, 3], null(), [row([4]), row([5, 6])])
  !$acc parallel loop firstprivate(w) async
  do i = 1, 40
    a(i) = w%t(2) + w%rows(2)%v(2) + i
  end do
  w%t = 0
  !$acc wait
  if (any(a /= [(8 + i, i = 1, 40)])) error stop 1

  !$acc parallel loop gang vector private(w)
  do i = 1, 40
    call fill(w, i)
    w%spare = [(k, k = 1, i)]
    a(i) = sum(w%t) + sum(w%rows(2)%v) + size(w%spare)
  end do
  if (any(a /= [(8*i, i = 1, 40)]) .or. any(w%t /= 0) .or. allocated(w%spare)) error stop 2

  rows = w%rows
  !$acc serial firstprivate(rows, w%rows)
  rows(1)%v = [rows(1)%v, 9]
  w%rows(2)%v(1) = 100
  a(1) = sum(rows(1)%v) + sum(w%rows(2)%v)
  !$acc end serial
  if (a(1) /= 119 .or. size(rows(1)%v) /= 1 .or. w%rows(2)%v(1) /= 5) error stop 3

  grid = 0
  k = 1
  call add_rank(grid(1:4:2, 2:4))
  call add_rank(k)
  if (k /= 11 .or. sum(grid) /= 16 .or. grid(1, 2) /= 6 .or. grid(3, 4) /= 2) error stop 4

  n = 4
  !$acc parallel loop gang copy(grid) private(at)
  do k = 1, 6
    at = loc(grid(1, k))
    !$acc loop vector
    do i = 1, n
      view(i) = i*k
    end do
    view(1) = sum(view)
  end do
  at = loc(grid(1, 6))
  !$acc kernels
  view = view + 1
  !$acc end kernels
  if (any(grid(1, :) /= [10, 20, 30, 40, 50, 61]) .or. grid(4, 5) /= 20) error stop 5
  print '(a)', 'ok'
end program

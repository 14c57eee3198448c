! Components are copied past subscripts that are expressions, and past associate names. A binding reads a module variable.
module levels
  implicit none
  type grid
    integer, allocatable :: v(:)
  end type
  type offset
    integer :: by
  contains
    procedure :: add, save
  end type
  integer :: base = 5
  !$acc declare copyin(base)
contains
  integer function add(self, i)
    !$acc routine seq
    class(offset), intent(in) :: self
    integer, intent(in) :: i
    add = self%by + i + base
  end function
  subroutine save(self)
    class(offset), intent(in) :: self
    write (10) self%by
  end subroutine
end module

program p
  use levels
  implicit none
  integer, parameter :: n = 50
  type(grid) :: level(3), w
  type(offset) :: shift
  integer :: a(n), i, j
  level(1)%v = [(i, i=1, n)]
  level(2)%v = 2*level(1)%v
  w%v = 3*level(1)%v
  shift%by = 2
  do j = 1, 2
    !$acc kernels
    do i = 1, n
      a(i) = level(mod(j, 2) + 1)%v(i)
      if (j > 1) a(i) = a(i) + level(j - 1)%v(i)
    end do
    !$acc end kernels
    if (any(a /= 2*level(1)%v)) error stop 1
  end do
  !$acc parallel loop
  do i = 1, n
    associate (x => w, all => level)
      associate (y => all(j - 1))
        y%v(i) = x%v(i) + shift%add(i)
      end associate
    end associate
  end do
  if (any(level(2)%v /= [(4*i + 7, i=1, n)])) error stop 2
  print '(a)', 'ok'
end

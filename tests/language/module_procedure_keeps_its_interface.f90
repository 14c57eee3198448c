! The dummies of a `module procedure` mean what they meant in its interface, whatever the submodule hides.
module parent
  implicit none
  integer, parameter :: wp = 8, n = 3
  type cell
    integer :: mark = 1
  end type
  interface
    module function measured(x, it) result(sizes)
      real(wp), intent(in) :: x(n)
      type(cell), intent(out) :: it
      integer :: sizes(n)
    end function
  end interface
end module

submodule (parent) child
  integer, parameter :: wp = 4, n = 50
  type cell
    integer :: mark = 2
  end type
contains
  module procedure measured
    sizes = [int(sum(x)), size(sizes), n]
  end procedure
end submodule

use parent
type(cell) :: it
if (any(measured([1d0, 2d0, 4d0], it) /= [7, 3, 50])) error stop 1
if (it%mark /= 1) error stop 2
print '(a)', 'ok'
end

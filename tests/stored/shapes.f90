! The source of shapes.mod and shapes.mlir, which were made from it once, with `accc --emit=acc`, and must stay as they are.
module shapes
  use, intrinsic :: iso_c_binding, only: c_int, wp => c_double
  implicit none
  private
  public :: wp, shape, square, corners, title, unit, green, weights, factor, total, scaled, operator(.plus.), visit
  public :: tally, settings, whole, halves, hook, visitor, absolute, fill, describe

  integer, parameter :: corners(*) = [0, 2**2, -(1 + 2)*(-2)]
  character(*), parameter :: title = 'sha'//"pes"
  complex(wp), parameter :: unit = (0.0_wp, 1d0)
  enum, bind(c)
    enumerator :: red = int(z'4'), green
  end enum

  type, abstract :: shape
    character(:), allocatable :: name
    logical :: filled = .not. .false.
    class(shape), pointer :: next => null()
  contains
    procedure(measure), deferred :: area
  end type
  type, extends(shape) :: square
    real(wp) :: side = 2
  contains
    procedure, pass(it) :: area => square_area
    generic :: extent => area
  end type

  abstract interface
    pure real(wp) function measure(it)
      import
      class(shape), intent(in) :: it
    end function
    subroutine visitor(n)
      integer, intent(inout) :: n
    end subroutine
  end interface
  interface
    integer(c_int) function absolute(n) bind(c, name='abs')
      import :: c_int
      integer(c_int), value :: n
    end function
  end interface
  interface operator(.plus.)
    module procedure add
  end interface

  real(wp), allocatable, target :: weights(:)
  real(wp), protected :: factor = 3
  !$acc declare create(weights) copyin(factor)
  procedure(visitor), pointer :: hook => null()
  integer :: tally, whole(2), halves
  double precision, save :: total
  common /counts/ tally
  equivalence (whole(2), halves)
  namelist /settings/ total

contains
  pure function square_area(it) result(area)
    class(square), intent(in) :: it
    real(wp) :: area
    area = it%side**2
  end function

  elemental integer function add(a, b)
    integer, intent(in) :: a, b
    add = a + b
  end function

  real(wp) function scaled(i)
    !$acc routine seq
    integer, value :: i
    scaled = factor*weights(i)
  end function

  subroutine fill(a, start)
    real(wp), contiguous, intent(out) :: a(0:)
    integer, intent(in), optional :: start
    integer :: i, first
    first = 0
    if (present(start)) first = start
    total = 0
    !$acc parallel loop copyout(a) reduction(+:total) async(1)
    do i = 0, ubound(a, 1)
      a(i) = first + i
      total = total + a(i)
    end do
    !$acc wait
  end subroutine

  recursive subroutine visit(n)
    integer, intent(inout) :: n
    n = n + 1
  end subroutine

  function describe(word, n)
    character(*), intent(in) :: word
    integer, intent(in) :: n
    character(len(word)*n) :: describe
    describe = repeat(word, n)
  end function
end module

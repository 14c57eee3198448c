! The files in 1/ and 2/ were made from these sources once, in the format of that number, and must stay as they are.
module lower
  use, intrinsic :: iso_c_binding
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
  implicit none
  private :: secret, hidden, twice_real, twice_integer, counted

  real, parameter :: zeros(0:3) = [0., -0., -0., 0.]
  real(16), parameter :: third = 1/3._16
  complex(10), parameter :: wide = (0.1_10, -2)
  integer(16), parameter :: vast = -huge(1_16)
  character(*), parameter :: quoted = '"'//achar(10)//char(233)

  type hidden
    integer :: code = 7
  end type
  integer, target :: table(4, 2) = reshape([1, 2, 3, 4, 5, 6, 7, 8], [4, 2])
  type node
    type(hidden) :: inside
    integer, pointer :: row(:) => table(1:3:2, 2)
    type(node), pointer :: next => null()
    procedure(counted), pointer, pass(self) :: hook => counted
    procedure(real), pointer, nopass :: plain => null()
    type(c_ptr) :: address = c_null_ptr
    integer, private :: visits = 0
  contains
    procedure, private :: copy
    generic :: assignment(=) => copy
    final :: ended
  end type
  type pair
    integer :: left, right(2)
  end type
  type(pair), parameter :: pairs(2) = [pair(1, [2, 3]), pair(4, 5)]

  integer :: secret = 41, endings = 0, rows = 2
  namelist /group/ secret
  real :: grid(-rows:rows*(rows - 1), 2)
  pointer (grid_at, grid)
  real, allocatable :: field(:)
  intrinsic sqrt

  interface twice
    module procedure twice_real, twice_integer
  end interface
  interface pair
    module procedure pair_of_one
  end interface
  interface
    real function halved(x)
      real, value :: x
    end function
    module function repeated(n, word) result(text)
      integer, intent(in) :: n
      character(*), intent(in) :: word
      character(n*len(word)) :: text(n)
    end function
  end interface
contains
  integer function counted(step, self)
    integer, intent(in) :: step
    class(node), intent(inout) :: self
    self%visits = self%visits + step
    counted = self%visits
  end function

  subroutine copy(to, from)
    class(node), intent(inout) :: to
    type(node), intent(in) :: from
    to%visits = from%visits + 100
  end subroutine

  subroutine ended(it)
    type(node), intent(inout) :: it
    endings = endings + 1
  end subroutine

  elemental real function twice_real(x)
    real, intent(in) :: x
    twice_real = 2*x
  end function

  elemental integer function twice_integer(n)
    integer, intent(in) :: n
    twice_integer = 2*n
  end function

  type(pair) function pair_of_one(x)
    real, intent(in) :: x
    pair_of_one = pair(int(x), 0)
  end function

  subroutine apply(f, n, a, *)
    interface
      real function f(x)
        real, intent(in) :: x
      end function
    end interface
    integer, intent(in) :: n
    real, intent(inout) :: a(n, *)
    a(n, 1) = f(a(n, 1))
    if (secret == 42) return 1
  end subroutine
end module

! gfortran compiles this. It has each kind of declaration that a module file can hold.
module base
  use iso_c_binding, only: c_ptr, c_null_ptr, c_int, c_loc
  implicit none
  type :: point
    integer :: i = 3
    real(8) :: x(2) = [1.5d0, -2d0]
    character(3), private :: hidden = 'ab'
    type(c_ptr) :: p = c_null_ptr
  end type
  integer :: counter = 7
  interface twice
    module procedure twice_integer
  end interface
contains
  integer function twice_integer(i)
    integer, intent(in) :: i
    twice_integer = 2*i
  end function
  logical function is_fresh(it)
    type(point), intent(in) :: it
    is_fresh = it%hidden == 'ab' .and. it%i == 3
  end function
end module

module library
  use base, spot => point, tally => counter
  use iso_fortran_env, only: int8
  use ieee_arithmetic, only: ieee_is_nan
  implicit none
  private :: twice_real, bytes_of

  type, extends(spot) :: marked
    logical(1) :: on = .true.
    real, pointer :: samples(:, :) => null()
    integer :: last = -1
  end type
  type :: number
    integer :: n
  end type

  real, parameter :: third = 1/3.0, least = tiny(1.0)/8, minus_zero = -0.0
  real(10), parameter :: long = 1/3.0_10
  complex(16), parameter :: quad = cmplx(1/7.0_16, -huge(1.0_16), 16)
  integer(16), parameter :: vast = -huge(1_16)
  character(*), parameter :: quoted = "it's \ " // achar(10) // achar(200)
  character(2, 4), parameter :: greek = 4_'a' // char(955, 4)
  integer, parameter :: table(0:1, 2) = reshape([1, 2, 3, 4], [2, 2]), same(3) = 9, none(0) = 0
  character(4), parameter :: words(2) = ['a ', 'bc']
  type(spot), parameter :: origin = spot(x=0)
  enum, bind(c)
    enumerator :: red = 4, green
  end enum

  real(8) :: grid(-1:1) = [1, 2, 3]
  type(spot) :: home
  integer, protected :: width = 2
  integer(c_int), bind(c, name='Library_Flag') :: flag = 5
  real, allocatable, target :: field(:, :)
  real, pointer :: row(:) => null()
  character(2), allocatable :: tag
  integer(1) :: first
  real(8) :: second(2)
  common /shared/ first, second
  namelist /settings/ grid, width
  procedure(twice_integer), pointer :: chosen => null()
  intrinsic :: sin

  abstract interface
    function slope(y)
      real, intent(in) :: y(:)
      real :: slope(size(y))
    end function
  end interface
  procedure(slope), pointer, private :: kept
  interface
    subroutine outside(a, text)
      real :: a(:)
      character(*) :: text
    end subroutine
    module integer function separate()
    end function
  end interface
  real, external :: implicit_half

  interface twice
    module procedure twice_real
  end interface
  interface number
    module procedure bytes_of
  end interface
  interface operator(.plus.)
    module procedure plus
  end interface
  interface operator(-)
    module procedure negated
  end interface
  interface operator(**)
    module procedure plus
  end interface
  interface operator(.lt.)
    module procedure less
  end interface
  interface operator(>=)
    module procedure not_less
  end interface
  interface operator(.not.)
    module procedure negated
  end interface
  interface assignment(=)
    module procedure from_real
  end interface
contains
  function twice_real(x)
    real, intent(in) :: x(:)
    real :: twice_real(size(x))
    twice_real = 2*x
  end function
  type(number) function bytes_of(text)
    character(*), intent(in) :: text
    bytes_of%n = len(text)
  end function
  integer function plus(a, b)
    type(number), intent(in) :: a, b
    plus = a%n + b%n
  end function
  integer function negated(a)
    type(number), intent(in) :: a
    negated = -a%n
  end function
  logical function less(a, b)
    type(number), intent(in) :: a, b
    less = a%n < b%n
  end function
  logical function not_less(a, b)
    type(number), intent(in) :: a, b
    not_less = a%n >= b%n
  end function
  elemental subroutine from_real(a, x)
    type(number), intent(out) :: a
    real, intent(in) :: x
    a%n = nint(x)
  end subroutine

  subroutine attach(it)
    type(marked), intent(inout) :: it
    if (associated(it%samples) .or. it%last /= -1) error stop 'defaults'
    allocate (it%samples(2, 3), source=1.0)
    it%last = 6
    chosen => twice_integer
  end subroutine
  real function total(it)
    type(marked), intent(in) :: it
    total = sum(it%samples)
  end function

  function padded(text, count, sizes, a, b)
    character(*), intent(in) :: text
    type(number), intent(in) :: count
    integer, intent(in) :: sizes(2)
    real, intent(in) :: b(sizes(1):), a(ubound(b, 1))
    character(len_trim(text) + max(count%n, 1)*width) :: padded(sizes(2), -size(a):0)
    padded = text
  end function
  pure integer function room(n)
    integer, intent(in) :: n
    room = n + size(field)
  end function
  function blanks(n)
    integer, intent(in) :: n
    character(room(n + 1) - size(row)) :: blanks
    blanks = ''
  end function
  subroutine set_up(n)
    integer, intent(in) :: n
    if (allocated(field)) deallocate (field)
    allocate (field(0:n, 2), source=1.0)
    row => field(1, :)
    tag = 'ab'
  end subroutine
  real function corner()
    corner = -1
    if (allocated(field)) corner = field(lbound(field, 1), 1) + row(2) + merge(100, 0, allocated(tag))
  end function
  function repeated(n)
    integer, intent(in) :: n
    character(:), allocatable :: repeated
    repeated = repeat('x', n)
  end function
  subroutine refill(a, text)
    integer, allocatable, intent(out) :: a(:)
    character(:), allocatable, intent(out) :: text
    if (allocated(a) .or. allocated(text)) error stop 'intent(out)'
    a = [4, 5]
    text = 'filled'
  end subroutine
  subroutine aim(p, points)
    integer, pointer, intent(inout) :: p(:)
    type(spot), target :: points(:)
    if (associated(p)) p = p + 1
    p => points%i
  end subroutine
  integer function summary(a)
    real :: a(..)
    summary = 100*rank(a) + size(a)
    select rank (a)
    rank (2)
      a(2, 1) = -1
    end select
  end function
  integer function bytes(a)
    type(*) :: a(..)
    bytes = sizeof(a)
  end function
  integer(8) function address(buffer, text)
    !GCC$ attributes no_arg_check :: buffer
    type(*), target :: buffer
    character(*) :: text
    address = transfer(c_loc(buffer), 0_8) + len(text)
  end function
  subroutine branch(n, *, *)
    integer :: n
    return n
  end subroutine
  subroutine letter(c, f, text)
    character, value :: c
    character(*) :: text
    interface
      character(2) function f()
      end function
    end interface
    text = c // f()
  end subroutine
  subroutine keep(f)
    procedure(slope) :: f
    kept => f
  end subroutine
  real function apply(y)
    real, intent(in) :: y(:)
    apply = sum(kept(y(::2)))
  end function
  real(8) function draw()
    call random_number(draw)
  end function
  subroutine scale(a)
    real, contiguous :: a(:)
    a = 3*a
  end subroutine
end module

submodule(library) bodies
contains
  module integer function separate()
    separate = 11
  end function
end submodule

subroutine outside(a, text)
  real :: a(:)
  character(*) :: text
  a = len(text)
end subroutine

real function implicit_half(x)
  implicit_half = x/2
end function

block data
  integer(1) :: first
  real(8) :: second(2)
  common /shared/ first, second
  data first, second/8, 0.5d0, 0.25d0/
end block data

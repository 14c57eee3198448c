! A name that is private to another module, or not imported into an interface body, is free for another meaning.
module closed
  implicit none
  type, abstract :: base
    integer, private :: count = 1, level = 0
  contains
    private
    procedure :: id => one
    procedure(one), deferred :: step
    procedure, public :: ask
    generic, public :: any_id => id
    generic :: which => id
  end type
contains
  integer function one(x)
    class(base), intent(in) :: x
    one = x%count
  end function

  integer function ask(x)
    class(base), intent(in) :: x
    ask = 10*x%id() + x%step()
  end function
end module

module extended
  use closed, only: base
  implicit none
  type, extends(base) :: child
    integer :: count = 2
  contains
    procedure :: id => times, step => three, level => three
    generic :: which => level
  end type
contains
  integer function times(x, factor)
    class(child), intent(in) :: x
    integer, intent(in) :: factor
    times = factor*x%count
  end function

  integer function three(x)
    class(child), intent(in) :: x
    three = 3
  end function
end module

function copy(x)
  real :: x(:), copy(size(x))
  copy = x
end function

program private_and_intrinsic_names
  use extended
  implicit none
  integer :: size(3) = 1
  interface
    function copy(x)
      real :: x(:), copy(size(x))
    end function
  end interface
  type(child) :: object = child(count=4)
  procedure(real), pointer :: transform => abs
  procedure(integer), pointer :: measure

  if (object%ask() /= 13 .or. object%any_id() /= 1 .or. object%id(2) /= 8) error stop 'bindings'
  if (object%which() /= 3 .or. object%level() /= 3) error stop 'a generic and a component'
  if (sum(copy([1., 2.])) /= 3) error stop 'interface'
  if (transform(-2.) /= 2) error stop 'initial target'
  transform => sqrt
  measure => len
  if (transform(49.) /= 7 .or. .not. associated(transform, sqrt) .or. measure('four') /= 4) error stop 'targets'
#if __SIZEOF_POINTER__ == 8 && defined(_LP64) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  if (len(__DATE__) == 11 .and. index(__TIMESTAMP__, __TIME__) == 12) print '(a)', 'ok'
#endif
end program

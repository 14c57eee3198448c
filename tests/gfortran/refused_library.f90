! gfortran compiles this. accc can use little of it.
module refused_library
  implicit none
  type :: plain
    integer :: i
    real, pointer :: p(:) => null()
  end type
  type :: growing
    real, allocatable :: a(:)
  end type
  type :: bound
  contains
    procedure :: method
  end type
  type(growing) :: instance
  real :: left, right, each
  equivalence(left, right)
  !$omp threadprivate(each)
  interface show
    module procedure show_integer, show_any
  end interface
contains
  subroutine method(self)
    class(bound) :: self
  end subroutine
  subroutine show_integer(i)
    integer :: i
  end subroutine
  subroutine show_any(it)
    class(plain) :: it
  end subroutine
  pure real function half(x)
    real, intent(in) :: x
    half = x/2
  end function
  subroutine by_value(text)
    character(4), value :: text
  end subroutine
  function picked()
    procedure(half), pointer :: picked
    picked => half
  end function
  function sized(n)
    integer, intent(in) :: n
    real :: sized(merge(1, 2, n > 0))
    sized = 0
  end function
end module

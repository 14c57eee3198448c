! Polymorphism and procedure pointers in device code, none of whose procedures has a `routine`.
module laws
  implicit none
  type law
    integer :: gain = 2
  contains
    procedure :: apply => scaled, reset
  end type
  type, extends(law) :: offset_law
    integer :: offset = 10
  contains
    procedure :: apply => shifted
  end type
  type model
    class(law), allocatable :: rule
  end type
contains
  elemental integer function scaled(self, x)
    class(law), intent(in) :: self
    integer, intent(in) :: x
    scaled = self%gain*x
  end function
  elemental integer function shifted(self, x)
    class(offset_law), intent(in) :: self
    integer, intent(in) :: x
    shifted = self%law%apply(x) + self%offset
  end function
  subroutine reset(self)
    class(law), intent(out) :: self
  end subroutine
  integer function squared(x)
    integer, intent(in) :: x
    squared = x*x
  end function
  integer function halved(x)
    integer, intent(in) :: x
    halved = x/2
  end function
  integer function at_six(f)
    procedure(squared) :: f
    at_six = f(6)
  end function
  integer function code_of(anything)
    class(*), intent(in) :: anything
    select type (anything)
    type is (integer)
      code_of = anything
    class is (law)
      code_of = anything%apply(1)
    class default
      code_of = -1
    end select
  end function
end module

program objects_in_kernels
  use laws
  implicit none
  type(model) :: m
  class(law), allocatable :: held
  procedure(squared), pointer :: chosen
  integer :: a(40), b(40), i

  m%rule = offset_law(3, 1)
  a = [(i, i = 1, 40)]
  !$acc kernels
  b = m%rule%apply(a)
  !$acc end kernels
  if (any(b /= 3*a + 1)) error stop 1

  held = offset_law(4, 5)
  !$acc kernels
  select type (held)
  type is (law)
    b = 0
  class is (offset_law)
    do i = 1, 40
      b(i) = held%offset*i
    end do
  end select
  !$acc end kernels
  if (any(b /= 5*a)) error stop 2

  !$acc parallel loop private(chosen)
  do i = 1, 40
    block
      class(law), allocatable :: made
      if (mod(i, 2) == 0) allocate(made, source=offset_law(7, 7))
      if (mod(i, 2) == 1) allocate(law :: made)
      call made%reset()
      chosen => squared
      if (i > 20) chosen => halved
      b(i) = made%apply(i) + chosen(i) + at_six(halved) + code_of(i) + code_of(made) + code_of(1.0)
      if (same_type_as(made, held) .and. associated(chosen, halved)) b(i) = -b(i)
    end block
  end do
  do i = 1, 40
    if (b(i) /= merge(-1, 1, mod(i, 2) == 0 .and. i > 20)*(3*i + 4 + 20*(1 - mod(i, 2)) + merge(i/2, i*i, i > 20))) error stop 3
  end do

  ! What the device points at, the host can call.
  chosen => halved
  !$acc serial copy(chosen)
  if (chosen(8) == 4) chosen => squared
  !$acc end serial
  if (chosen(8) /= 64) error stop 4
  print '(a)', 'ok'
end program

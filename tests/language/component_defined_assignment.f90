! Intrinsic assignment of a whole object calls the assignments that its components' types define.
module counted_copies
  implicit none
  type :: counted
    integer :: generation = 0
  contains
    procedure :: copy
    generic :: assignment(=) => copy
  end type
  type :: holder
    type(counted) :: inner
    integer, allocatable :: values(:)
  end type
  type :: chain
    class(counted), allocatable :: links(:)
    type(chain), allocatable :: next
  end type
contains
  elemental subroutine copy(to, from)
    class(counted), intent(inout) :: to
    type(counted), intent(in) :: from
    to%generation = from%generation + 1
  end subroutine
end module

program component_defined_assignment
  use counted_copies
  implicit none
  type(holder) :: a, b, empty
  type(holder), allocatable :: many(:)
  type(chain) :: first, second
  a%values = [1, 2]
  b = a
  if (b%inner%generation /= 1 .or. any(b%values /= [1, 2])) error stop 'copy'
  b = empty
  if (allocated(b%values)) error stop 'an unallocated component'
  many = [a, a, b]
  many(2:) = many(:2)
  if (any(many%inner%generation /= [1, 2, 2]) .or. many(3)%values(2) /= 2) error stop 'arrays that overlap'
  allocate (first%next)
  allocate (first%next%links(2), source=counted(5))
  second = first
  second = second%next
  if (any(second%links%generation /= 7) .or. allocated(second%next)) error stop 'allocatable components'
  print '(a)', 'ok'
end program

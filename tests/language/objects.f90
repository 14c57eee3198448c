! Type extension, dispatch, deep copies and finalisation.
module shapes
  implicit none
  integer :: finalised = 0

  type, abstract :: shape
    character(:), allocatable :: name
  contains
    procedure(measure), deferred :: area
    procedure :: is_larger
    generic :: operator(>) => is_larger
  end type
  abstract interface
    pure integer function measure(self)
      import :: shape
      class(shape), intent(in) :: self
    end function
  end interface
  type, extends(shape) :: square
    integer :: side = 1
  contains
    procedure :: area => square_area
  end type
  type, extends(square) :: frame
    integer, allocatable :: holes(:)
  contains
    procedure :: area => frame_area
  end type

  type :: node
    class(*), allocatable :: item
    type(node), allocatable :: next
  end type
  type :: guard
    integer :: weight = 0
  contains
    final :: release
  end type
  type, extends(guard) :: patrol
  contains
    final :: disband
  end type
contains
  logical function is_larger(self, other)
    class(shape), intent(in) :: self, other
    is_larger = self%area() > other%area()
  end function

  pure integer function square_area(self)
    class(square), intent(in) :: self
    square_area = self%side**2
  end function

  pure integer function frame_area(self)
    class(frame), intent(in) :: self
    frame_area = self%square%area() - sum(self%holes)
  end function

  impure elemental subroutine release(self)
    type(guard), intent(inout) :: self
    finalised = finalised + self%weight
  end subroutine

  subroutine disband(all)
    type(patrol), intent(inout) :: all(:)
    all%weight = size(all)
  end subroutine
end module

program objects
  use shapes
  implicit none
  class(shape), allocatable :: one, other, many(:)
  type(node), allocatable :: list, copy
  procedure(adder), pointer :: action => null()
  class(guard), allocatable :: guards(:)
  procedure(real), pointer :: implicitly
  intrinsic :: sqrt
  integer :: added

  one = square('plain', 3)
  other = frame('holed', 4, [2, 3])
  if (.not. other > one .or. same_type_as(one, other)) error stop 'dispatch'
  one = other
  select type (other)
  class is (square)
    error stop 'the most specific guard is taken'
  class is (frame)
    other%holes = [16]
  end select
  if (one%area() /= 11 .or. other%area() /= 0 .or. one%name /= 'holed') error stop 'a polymorphic copy is deep'
  allocate (many(3), source=one)
  call move_alloc(other, one)
  if (allocated(other) .or. one%area() /= 0 .or. many(3)%area() /= 11) error stop 'source and move_alloc'

  allocate (list)
  list%item = 'head'
  allocate (list%next)
  list%next%item = 2.5
  copy = list
  list = list%next
  if (allocated(list%next) .or. spelt(list%item) /= '2.5') error stop 'assigning a part to its whole'
  if (spelt(copy%item)//spelt(copy%next%item) /= 'head2.5') error stop 'a recursive type is copied whole'

  block
    type(guard) :: scalar, array(2)
    type(guard), allocatable :: held
    scalar%weight = 1
    array%weight = 10
    allocate (held)
    held%weight = 100
    call reset(array(1))
    if (finalised /= 10) error stop 'intent(out) finalises'
  end block
  if (finalised /= 121) error stop 'leaving a block finalises'

  allocate (patrol :: guards(3))
  deallocate (guards)
  if (finalised /= 130 .or. storage_size(guards) /= 32) error stop 'the dynamic type of an array finalises it'

  implicitly => sqrt
  if (implicitly(4.0) /= 2) error stop 'a pointer with only a type'
  added = 0
  action => adder
  call action(2)
  call action(3, times=4)
  if (added /= 14 .or. .not. associated(action, adder)) error stop 'a pointer to an internal procedure'
  print '(a)', 'ok'
contains
  function spelt(item) result(text)
    class(*), intent(in) :: item
    character(:), allocatable :: text
    select type (item)
    type is (character(*))
      text = item
    type is (real)
      text = repeat(' ', 3)
      write (text, '(f3.1)') item
    end select
  end function

  subroutine reset(it)
    type(guard), intent(out) :: it
  end subroutine

  subroutine adder(amount, times)
    integer, value :: amount
    integer, intent(in), optional :: times
    if (present(times)) amount = amount*times
    added = added + amount
  end subroutine
end program

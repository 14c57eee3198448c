! The right side of an assignment is evaluated before any of the left changes, under whatever name it is read.
module overlap_types
  implicit none
  integer, target :: row(6)
  type base
    integer :: first, cells(6)
  end type
  type, extends(base) :: child
  end type
  type pair
    integer :: left, right
  end type
  interface assignment(=)
    module procedure swapped
  end interface
  type(pair), target :: kept
contains
  function view()
    integer, pointer :: view(:)
    view => row
  end function

  function anything()
    class(*), pointer :: anything(:)
    anything => row
  end function

  function the_pair()
    type(pair), pointer :: the_pair
    the_pair => kept
  end function

  elemental integer function before(i)
    integer, intent(in) :: i
    integer :: cells(6)
    common /cells/ cells
    before = cells(max(i - 1, 1))
  end function

  subroutine swapped(to, from)
    type(pair), intent(inout) :: to
    type(pair), intent(in) :: from
    to%left = from%right
    to%right = from%left
  end subroutine
end module

program overlap_under_other_names
  use overlap_types
  implicit none
  integer, parameter :: start(6) = [1, 2, 3, 4, 5, 6], shifted(6) = [1, 1, 2, 3, 4, 5]
  class(base), allocatable :: object
  type(pair), pointer :: other
  integer :: shared(6)
  common /cells/ shared

  row = start
  associate (x => view())
    row(2:) = x(:5)
    call expect_shift('read')
    associate (y => x(2:))
      y = row(:5)
    end associate
    call expect_shift('written')
    where (x(:5) > 0) row(2:) = x(:5)
    call expect_shift('where')
  end associate
  select type (x => anything())
  type is (integer)
    row(2:) = x(:5)
  end select
  call expect_shift('select type')

  object = child(0, start)
  select type (x => object)
  type is (child)
    x%cells(2:) = object%cells(:5)
  end select
  if (any(object%cells /= shifted)) error stop 'an inherited component'

  associate (x => reshape(row, [2, 3]))
    row = 0
    if (x(2, 3) /= 6) error stop 'a value'
  end associate

  shared = start
  shared = before(start)
  if (any(shared /= shifted)) error stop 'common'

  kept%left = 1
  kept%right = 2
  other => kept
  kept = other
  kept = the_pair()
  associate (x => kept)
    kept = x
  end associate
  if (kept%left /= 2 .or. kept%right /= 1) error stop 'defined assignment'
  print '(a)', 'ok'
contains
  subroutine expect_shift(what)
    character(*), intent(in) :: what
    if (any(row /= shifted)) error stop what
    row = start
  end subroutine
end program

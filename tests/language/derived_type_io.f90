! Derived types in namelists, and types that read and write themselves.
module money
  implicit none
  type :: amount
    integer, allocatable :: cents
  contains
    procedure :: show, parse
    generic :: write(formatted) => show
    generic :: read(formatted) => parse
  end type
  type, extends(amount) :: debt
  contains
    procedure :: show => show_debt
  end type
  type :: tag
    integer :: code
  end type
  interface write(unformatted)
    module procedure store_tag
  end interface
contains
  subroutine show(self, unit, kind, sizes, status, message)
    class(amount), intent(in) :: self
    integer, intent(in) :: unit, sizes(:)
    character(*), intent(in) :: kind
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, '(a,i0,*(:,"/",i0))', iostat=status) kind(3:), self%cents, sizes
  end subroutine

  subroutine show_debt(self, unit, kind, sizes, status, message)
    class(debt), intent(in) :: self
    integer, intent(in) :: unit, sizes(:)
    character(*), intent(in) :: kind
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, '(i0)', iostat=status) -self%cents
  end subroutine

  subroutine parse(self, unit, kind, sizes, status, message)
    class(amount), intent(inout) :: self
    integer, intent(in) :: unit, sizes(:)
    character(*), intent(in) :: kind
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    self%cents = 0
    read (unit, '(i2)', iostat=status) self%cents
    select type (self)
    type is (debt)
      status = 7
      message = 'debts are not read'
    end select
  end subroutine

  subroutine store_tag(self, unit, status, message)
    class(tag), intent(in) :: self
    integer, intent(in) :: unit
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, iostat=status) self%code, 2*self%code
  end subroutine
end module

program derived_type_io
  use money
  implicit none
  type :: account
    character(3) :: owner
    type(amount) :: balance
  end type
  type :: axis
    integer :: cells = 0
    real(8) :: ends(0:1) = 0
  end type
  type, extends(axis) :: named_axis
    character(8) :: name = ''
    logical :: periodic = .false.
  end type
  type :: mesh
    type(named_axis) :: axes(2)
  end type
  type(amount) :: prices(2)
  class(amount), allocatable :: owed
  type(mesh) :: grid, saved
  character(200) :: line, message
  integer :: unit, status, pair(2)
  namelist /setup/ grid

  line = '1234'
  read (line, '(2dt)') prices
  write (line, '(dt"$"(8,2),1x,dt,1x,a,dt)') prices, account('ann', prices(1))
  if (line /= '$12/8/2 34 ann12') error stop 'type-bound transfers'
  owed = debt(5)
  write (line, '(dt)') owed
  if (line /= '-5') error stop 'the dynamic type chooses'
  read (line, '(dt)', iostat=status, iomsg=message) owed
  if (status /= 7 .or. message /= 'debts are not read') error stop 'a failure reaches the parent statement'

  open (newunit=unit, status='scratch', form='unformatted')
  write (unit) tag(21)
  rewind (unit)
  read (unit) pair
  close (unit)
  if (any(pair /= [21, 42])) error stop 'an unformatted generic'

  line = '&setup grid%axes(2)%ends(1) = 2.5, grid%axes(1) = 4, 0, 1, "x axis", T, grid%axes(2)%name = "y" /'
  read (line, setup)
  if (grid%axes(2)%ends(1) /= 2.5 .or. grid%axes(1)%cells /= 4 .or. .not. grid%axes(1)%periodic) error stop 'a namelist'
  saved = grid
  open (newunit=unit, status='scratch')
  write (unit, setup)
  rewind (unit)
  grid%axes = named_axis()
  read (unit, setup)
  if (any(grid%axes%name /= ['x axis', 'y     ']) .or. any(grid%axes(2)%ends /= saved%axes(2)%ends)) &
    error stop 'a namelist reads what it wrote'
  print '(a)', 'ok'
end program

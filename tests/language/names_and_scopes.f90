! Which entity a name means: hosts, blocks, indices, and intrinsics that are hidden or extended.
module pairs
  implicit none
  type :: pair
    integer :: first, second
  contains
    procedure :: ones, twos, abs_pair
  end type
  intrinsic :: max
  interface abs
    module procedure abs_pair
  end interface
contains
  pure integer function abs_pair(it)
    class(pair), intent(in) :: it
    abs_pair = abs(it%first) + abs(it%second)
  end function

  function ones(it)
    class(pair), intent(in) :: it
    integer :: ones(it%abs_pair())
    ones = 1
  end function

  function twos(it)
    class(pair), intent(in) :: it
    integer :: twos(it%abs_pair())
    twos = 2
  end function

  function padded(values)
    integer, intent(in) :: values(:)
    integer :: padded(declared_later(size(values)))
    padded = 0
    padded(:size(values)) = values
  end function

  pure integer function declared_later(n)
    integer, intent(in) :: n
    declared_later = n + 2
  end function
end module

module implied
  public :: kount, hidden
  intrinsic :: max
  real :: vast(5000000)
  data vast/5000000*0.0/
end module

program names_and_scopes
  use pairs
  use implied
  use implied, only: renamed => hidden
  implicit none
  integer :: i, sum(3), visits, hidden
  type(pair) :: table(2)
  character(40) :: line

  kount = 1
  hidden = 2
  renamed = 0.5
  if (kount + hidden + renamed /= 3.5) error stop 'a rename hides the name from every use'

  i = 50
  sum = [(i, i = 1, 3)]
  forall (i = 1:3) sum(i) = 2*sum(4 - i)
  if (i /= 50 .or. sum(1) /= 6) error stop 'an index is not the variable of its name'
  block
    real :: i
    i = 0.5
    associate (i => i + 1, old => i)
      if (i /= 1.5 .or. old /= 0.5) error stop 'selectors are read outside the construct'
    end associate
  end block
  if (abs(pair(-1, 2)) /= 3 .or. abs(-2.0) /= 2) error stop 'an extended intrinsic'
  if (any(padded([7]) /= [7, 0, 0])) error stop 'a function in a declaration'

  table = pair(-1, 2)
  if (max(size(table(1)%ones()), size(table(1)%twos())) /= 3 + vast(9)) error stop 'bindings in declarations'

  visits = 0
  search: block
    do i = 1, 5
      visits = visits + 1
      if (i == 2) exit search
    end do
    visits = -1
  end block search
  if (visits /= 2) error stop 'exit from a block'

  line = '1 2 3 4'
  read (line, *) table(2:1:-1)
  write (line, '(*(i1))') table, pair(5, visits)
  if (line /= '341252') error stop 'derived types in a list'
  print '(a)', 'ok'
end program

! Rarely written constants and declarations.
program corners_of_constants
  implicit none
  type one
    integer :: a
  end type
  type, extends(one) :: two
    integer :: b
  end type
  type, extends(two) :: three
    integer :: c
  end type
  type(three), parameter :: nested = three(two(one(1), 2), 3), skipping = three(one(1), 2, 3)
  type(one), target, save :: held
  integer, pointer :: inside
  integer, parameter :: through = transfer(transfer(42, .true.), 0), least = maxval([integer ::])
  character(*), parameter :: nothing = transfer([''], '')
  real(10), parameter :: below = nearest(1.0_10, -1.0), rest = modulo(-1.0_10, 3.0_10)
  complex(16), parameter :: root = sqrt((-4.0_16, 0.0_16))
  integer :: width, shadowed = 1
  integer(1) :: small = 100
  data width, inside /small%kind, held%a/

  if (nested%a /= 1 .or. nested%b /= 2 .or. skipping%b /= 2 .or. skipping%c /= 3) error stop 'constructors'
  if (through /= 42 .or. len(nothing) /= 0 .or. least /= -huge(0) - 1) error stop 'transfer'
  if (1 - below /= epsilon(below)/2 .or. rest /= 2 .or. root /= (0, 2)) error stop 'wide'
  if (width /= 1 .or. .not. associated(inside, held%a)) error stop 'data'
  call shadow
  if (shadowed /= 1) error stop 'equivalence'
  select case (small)
  case (356, -200:-150)
    error stop 'a case beyond the kind'
  case (100:300)
    print '(a)', 'ok'
  end select
contains
  subroutine shadow
    implicit integer (a-z)
    equivalence (shadowed, other)
    other = 2
  end subroutine
end program

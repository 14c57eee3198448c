! An internal procedure that is passed or pointed at sees the call of its host that gave it out, until that returns.
module callbacks
  implicit none
  abstract interface
    integer function counter()
    end function
  end interface
  type :: holder
    procedure(counter), pointer, nopass :: held
  end type
  procedure(counter), pointer :: registered
  type(holder) :: levels(600)
contains
  subroutine register(given)
    procedure(counter) :: given
    registered => given
  end subroutine

  subroutine outlives_the_statement(n, text)
    integer :: n, values(n)
    character(*) :: text
    procedure(counter), pointer :: again
    values = 3
    call register(total)
    values(1) = 4
    if (registered() /= 3*n + 1 + len(text)) error stop 'a stored procedure'
    again => total
    if (.not. associated(again, registered) .or. associated(again, first)) error stop 'one address in one call'
    call register_a_sibling()
    if (registered() /= 4 .or. .not. associated(registered, first)) error stop 'given out by a sibling'
  contains
    integer function total()
      total = sum(values) + len(text)
    end function
    integer function first()
      first = values(1)
    end function
    subroutine register_a_sibling()
      call register(first)
    end subroutine
  end subroutine

  ! More calls are alive than one page has stubs.
  recursive subroutine descend(depth)
    integer, value :: depth
    integer :: i
    levels(depth)%held => own_depth
    if (depth < size(levels)) then
      call descend(depth + 1)
    else if (any([(levels(i)%held() /= i, i=1, depth)])) then
      error stop 'the calls of a recursive host'
    end if
    if (levels(depth)%held() /= depth) error stop 'after inner calls have returned'
  contains
    integer function own_depth()
      own_depth = depth
    end function
  end subroutine

  ! Knuth's test of compilers.
  recursive integer function man_or_boy(k, x1, x2, x3, x4, x5) result(a)
    integer, value :: k
    procedure(counter) :: x1, x2, x3, x4, x5
    if (k <= 0) then
      a = x4()
      a = a + x5()
    else
      a = b()
    end if
  contains
    recursive integer function b() result(r)
      k = k - 1
      r = man_or_boy(k, b, x1, x2, x3, x4)
    end function
  end function

  real(8) function weigh(f)
    real(8), external :: f
    weigh = f(1, 2, 3, 4, 5, 6, 'seven', 8d0)
  end function

  ! The arguments fill every register, and one internal procedure runs on the device.
  subroutine beside_a_kernel(scale)
    integer :: scale, i, scaled(8)
    !$acc parallel loop
    do i = 1, 8
      scaled(i) = times(i)
    end do
    if (sum(scaled) /= 36*scale .or. weigh(many) /= 34*scale) error stop 'many arguments'
  contains
    integer function times(n)
      !$acc routine seq
      integer :: n
      times = scale*n
    end function
    real(8) function many(a, b, c, d, e, f, g, h)
      integer :: a, b, c, d, e, f
      character(*) :: g
      real(8) :: h
      many = times(a + b + c + d + e + f + len(g)) + scale*h
    end function
  end subroutine
end module

program closures
  use callbacks
  implicit none
  integer :: n
  do n = 2, 3
    call outlives_the_statement(n, repeat('x', n))
    call descend(1)
    call beside_a_kernel(n)
  end do
  if (man_or_boy(10, one, minus_one, minus_one, one, zero) /= -67) error stop 'man or boy'
  print *, 'ok'
contains
  integer function one()
    one = 1
  end function
  integer function minus_one()
    minus_one = -1
  end function
  integer function zero()
    zero = 0
  end function
end program

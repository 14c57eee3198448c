! Data of each kind, and routines that read and write it: directly, through one another and by recursion.
module storage
  implicit none
  integer, parameter :: n = 70
  integer, target :: a(0:n + 1), b(0:n + 1), s
  integer :: c(0:n + 1), t, turn
  integer, pointer :: window(:)
  !$acc declare create(a, b, c, s, t, turn, window)
  type view
    integer, pointer :: p(:)
  end type
  type box
    integer, allocatable :: v(:)
  end type
contains
  pure integer function from_a(i)
    !$acc routine seq
    integer, value :: i
    from_a = a(i)
  end function

  pure integer function from_c(i)
    !$acc routine seq
    integer, value :: i
    from_c = c(i)
  end function

  pure integer function by_turn(i)
    !$acc routine seq
    integer, value :: i
    by_turn = turn + i
  end function

  pure integer function by_window(i)
    !$acc routine seq
    integer, value :: i
    by_window = window(i)
  end function

  pure integer function from_common(i)
    !$acc routine seq
    integer, value :: i
    integer :: whole(0:2*n + 3)
    common /pool/ whole
    !$acc declare create(/pool/)
    from_common = whole(i)
  end function

  pure recursive integer function even(i, depth) result(r)
    !$acc routine seq
    integer, value :: i, depth
    r = b(i)
    if (depth > 0) r = odd(i, depth - 1) + odd(i, 0)
  end function

  pure recursive integer function odd(i, depth) result(r)
    !$acc routine seq
    integer, value :: i, depth
    r = 1
    if (depth > 0) r = even(i, depth - 1) + even(i, 0)
  end function

  subroutine set_t(value)
    !$acc routine seq
    integer, value :: value
    t = value
  end subroutine

  subroutine set_b(i, value)
    !$acc routine seq
    integer, value :: i, value
    b(i) = value
  end subroutine

  subroutine turn_window
    !$acc routine seq
    if (associated(window, a)) then
      window => b
    else
      window => a
    end if
  end subroutine
end module

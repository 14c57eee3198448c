! Programs see `storage` only through this module, so the effects of its routines pass through two module files.
module library
  use storage
  implicit none
  interface
    pure integer function outside_c(i)
      !$acc routine seq
      integer, value :: i
    end function
    subroutine outside_set(i, value)
      !$acc routine seq
      integer, value :: i, value
    end subroutine
    subroutine outside_turn
      !$acc routine seq
    end subroutine
  end interface
contains
  pure integer function scalars(i)
    !$acc routine seq
    integer, value :: i
    scalars = s + 2*t + i
  end function

  pure integer function square(i)
    !$acc routine seq
    integer, value :: i
    square = i*i
  end function

  pure integer function relayed(i)
    !$acc routine seq
    integer, value :: i
    relayed = from_a(i) + 1
  end function

  pure integer function through(v, i)
    !$acc routine seq
    type(view), intent(in) :: v
    integer, value :: i
    through = v%p(i)
  end function

  subroutine relay_t(value)
    !$acc routine seq
    integer, value :: value
    call set_t(value + 1)
  end subroutine

  pure subroutine add(x, value)
    !$acc routine seq
    integer, intent(inout) :: x
    integer, value :: value
    x = mod(x + value, 97)
  end subroutine

  pure subroutine append(list, value)
    !$acc routine seq
    integer, allocatable, intent(inout) :: list(:)
    integer, value :: value
    list = [list, value]
  end subroutine

  pure integer function by_list(i)
    !$acc routine seq
    integer, value :: i
    integer, allocatable :: list(:)
    list = [t]
    call append(list, i)
    by_list = sum(list)
  end function

  logical function shares_memory()
    integer(8) :: on_device
    !$acc host_data use_device(c)
    on_device = loc(c)
    !$acc end host_data
    shares_memory = on_device == loc(c)
  end function

  integer function check(values)
    integer, intent(in) :: values(:)
    integer :: i
    check = sum([(values(i)*i, i = 1, size(values))])
  end function

  ! Every program starts from the same values.
  subroutine start(d, backing)
    integer, intent(out) :: d(0:n + 1), backing(0:n + 2)
    integer :: low(0:n + 1), high(0:n + 1), i
    common /pool/ low, high
    !$acc declare create(/pool/)
    a = [(mod(7*i, 23), i = 0, n + 1)]
    b = a(n + 1:0:-1)
    c = a + b
    d = mod(5*c, 31)
    backing = [d + 1, 9]
    low = d + a + 1
    high = 0
    s = 3
    t = 4
    turn = 7
    !$acc update device(a, b, c, s, t, turn, low, high)
  end subroutine
end module

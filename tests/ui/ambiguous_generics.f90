module first
  interface show
    module procedure show_real
  end interface
  interface distinct
    module procedure by_rank, by_order, swapped, by_count
  end interface
  interface by_keyword
    module procedure by_order
    module procedure same_names ! <- fit both
  end interface
  interface operator(.of.)
    module procedure one
    module procedure other ! <- fit both
  end interface
  type box
  contains
    procedure, nopass :: show_real, with_option
    generic :: put => show_real, with_option ! <- fit both
  end type
contains
  subroutine show_real(x)
  end subroutine
  subroutine with_option(x, unit)
    integer, optional :: unit
  end subroutine
  subroutine by_rank(x, n)
    real x(:)
  end subroutine
  subroutine by_order(x, n)
  end subroutine
  subroutine swapped(k, y)
  end subroutine
  subroutine same_names(n, x)
  end subroutine
  subroutine by_count(x, y, n)
  end subroutine
  real function one(x)
    intent(in) x
  end function
  real function other(y)
    intent(in) y
  end function
end module

module second
  interface show
    module procedure show_value, show_number
  end interface
contains
  subroutine show_value(x)
  end subroutine
  subroutine show_number(n)
  end subroutine
end module

use first
use second
call show(1)
call show(1.) ! <- fit both
end

subroutine sequences_of_one_name
  interface pick
    subroutine of_reals(it, again)
      type cell
        sequence
        real :: x
      end type
      type(cell) :: it
      procedure(of_reals), optional :: again
    end subroutine
    subroutine of_integers(it)
      type cell
        sequence
        integer :: x
      end type
      type(cell) :: it
    end subroutine
  end interface
end subroutine

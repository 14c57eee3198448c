! The flags are those of the C library's <fenv.h> on x86-64.
module ieee_exceptions
  implicit none
  private :: feclearexcept, fesetexcept, fetestexcept, feenableexcept, fedisableexcept, fegetexcept, fegetenv, fesetenv

  type :: ieee_flag_type
    integer, private :: bit
  end type
  type :: ieee_status_type
    integer, private :: environment(8)
  end type
  type(ieee_flag_type), parameter :: ieee_invalid = ieee_flag_type(1), ieee_divide_by_zero = ieee_flag_type(4), &
    ieee_overflow = ieee_flag_type(8), ieee_underflow = ieee_flag_type(16), ieee_inexact = ieee_flag_type(32)
  type(ieee_flag_type), parameter :: ieee_usual(3) = [ieee_overflow, ieee_divide_by_zero, ieee_invalid]
  type(ieee_flag_type), parameter :: ieee_all(5) = [ieee_usual, ieee_underflow, ieee_inexact]

  abstract interface
    pure subroutine flag_setter(flags) bind(c)
      integer, value :: flags
    end subroutine
  end interface
  private :: flag_setter
  procedure(flag_setter) :: feclearexcept, fesetexcept, feenableexcept, fedisableexcept
  interface
    integer function fetestexcept(flags) bind(c)
      integer, value :: flags
    end function
    integer function fegetexcept() bind(c)
    end function
    subroutine fegetenv(environment) bind(c)
      integer :: environment(8)
    end subroutine
    subroutine fesetenv(environment) bind(c)
      integer :: environment(8)
    end subroutine
  end interface
contains
  elemental subroutine ieee_get_flag(flag, flag_value)
    type(ieee_flag_type), intent(in) :: flag
    logical, intent(out) :: flag_value
    flag_value = fetestexcept(flag%bit) /= 0
  end subroutine

  elemental subroutine ieee_set_flag(flag, flag_value)
    type(ieee_flag_type), intent(in) :: flag
    logical, intent(in) :: flag_value
    call feclearexcept(flag%bit)
    if (flag_value) call fesetexcept(flag%bit)
  end subroutine

  elemental subroutine ieee_get_halting_mode(flag, halting)
    type(ieee_flag_type), intent(in) :: flag
    logical, intent(out) :: halting
    halting = iand(fegetexcept(), flag%bit) /= 0
  end subroutine

  elemental subroutine ieee_set_halting_mode(flag, halting)
    type(ieee_flag_type), intent(in) :: flag
    logical, intent(in) :: halting
    call fedisableexcept(flag%bit)
    if (halting) call feenableexcept(flag%bit)
  end subroutine

  subroutine ieee_get_status(status_value)
    type(ieee_status_type), intent(out) :: status_value
    call fegetenv(status_value%environment)
  end subroutine

  subroutine ieee_set_status(status_value)
    type(ieee_status_type), intent(in) :: status_value
    call fesetenv(status_value%environment)
  end subroutine

  pure logical function ieee_support_flag(flag, x)
    type(ieee_flag_type), intent(in) :: flag
    type(*), intent(in), optional :: x(..)
    ieee_support_flag = .true.
  end function

  pure logical function ieee_support_halting(flag)
    type(ieee_flag_type), intent(in) :: flag
    ieee_support_halting = .true.
  end function
end module

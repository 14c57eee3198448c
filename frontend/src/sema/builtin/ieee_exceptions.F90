! The flags are those of the C library's <fenv.h> on x86-64.
module ieee_exceptions
  implicit none
  private :: feclearexcept, fesetexcept, fetestexcept, feenableexcept, fedisableexcept, fegetexcept, fegetenv, fesetenv
  private :: fegetmode, fesetmode, disarm_flags

  type :: ieee_flag_type
    integer, private :: bit
  end type
  type :: ieee_status_type
    integer, private :: environment(8)
  end type
  type :: ieee_modes_type
    integer, private :: words(2)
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
    pure integer function fetestexcept(flags) bind(c)
      integer, value :: flags
    end function
    pure integer function fegetexcept() bind(c)
    end function
    subroutine fegetenv(environment) bind(c)
      integer :: environment(8)
    end subroutine
    subroutine fesetenv(environment) bind(c)
      integer :: environment(8)
    end subroutine
    subroutine fegetmode(words) bind(c)
      integer :: words(2)
    end subroutine
    subroutine fesetmode(words) bind(c)
      integer :: words(2)
    end subroutine
  end interface

#define JOINED(a, b) a##b
#define PASTED(a, b) JOINED(a, b)
#define NAMED(name) PASTED(name, K)
#define EACH_KIND(generic, name) interface generic; procedure name##1, name##2, name##4, name##8; end interface; \
  private name##1, name##2, name##4, name##8
  EACH_KIND(ieee_get_flag, get_flag)
  EACH_KIND(ieee_set_flag, set_flag)
  EACH_KIND(ieee_get_halting_mode, get_halting)
  EACH_KIND(ieee_set_halting_mode, set_halting)
  intrinsic :: ieee_support_flag, ieee_support_halting
contains
#include "accc_ieee_logical.inc"

  ! Moves the x87's flags to the vector unit. There they do not stop the program when it starts to halt on them.
  pure subroutine disarm_flags()
    integer :: raised
    raised = fetestexcept(sum(ieee_all%bit))
    call feclearexcept(raised)
    call fesetexcept(raised)
  end subroutine

  subroutine ieee_get_modes(modes)
    type(ieee_modes_type), intent(out) :: modes
    call fegetmode(modes%words)
  end subroutine

  subroutine ieee_set_modes(modes)
    type(ieee_modes_type), intent(in) :: modes
    call disarm_flags()
    call fesetmode(modes%words)
  end subroutine

  subroutine ieee_get_status(status_value)
    type(ieee_status_type), intent(out) :: status_value
    call fegetenv(status_value%environment)
  end subroutine

  subroutine ieee_set_status(status_value)
    type(ieee_status_type), intent(in) :: status_value
    call fesetenv(status_value%environment)
  end subroutine
end module

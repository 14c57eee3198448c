program ieee_state_of_procedures
  use, intrinsic :: ieee_arithmetic
  implicit none
  logical, parameter :: supported = ieee_support_nan(1.0) .and. ieee_support_rounding(ieee_up) .and. &
    ieee_support_flag(ieee_overflow, 1d0) .and. .not. ieee_support_underflow_control(1.0_16)
  type(ieee_round_type) :: mode
  type(ieee_modes_type) :: modes
  logical :: raised(3), gradual
  logical(1) :: halting
  real :: three, thirds(2)

  if (.not. supported) error stop 1
  call ieee_set_flag(ieee_overflow, .true.)
  if (overflows(2.0, 3.0)) error stop 2
  call divides(0.0)
  call ieee_get_flag(ieee_usual, raised)
  if (any(raised .neqv. [.true., .true., .false.])) error stop 3

  call ieee_set_rounding_mode(ieee_down)
  call ieee_get_modes(modes)
  call changes_modes(.true.)
  call ieee_get_rounding_mode(mode)
  call ieee_get_underflow_mode(gradual)
  call ieee_get_halting_mode(ieee_invalid, halting)
  if (mode /= ieee_down .or. .not. gradual .or. halting) error stop 4

  three = 3
  thirds(1) = inverse(three)
  call ieee_set_rounding_mode(ieee_up)
  thirds(2) = inverse(three)
  if (ieee_next_up(thirds(1)) /= thirds(2) .or. ieee_rint(2.25) /= 3) error stop 5
  call ieee_set_modes(modes)
  if (ieee_rint(2.75) /= 2) error stop 6
  call ieee_set_flag(ieee_all, .false.)
  print '(a)', 'ok'
contains
  logical function overflows(a, b)
    real, intent(in) :: a, b
    real :: c
    c = a*b
    call ieee_get_flag(ieee_overflow, overflows)
  end function

  subroutine divides(x)
    real, intent(in) :: x
    real(10) :: unused
    call ieee_set_flag(ieee_overflow, .false.)
    unused = 1/real(x, 10)
  end subroutine

  subroutine changes_modes(early)
    logical, intent(in) :: early
    type(ieee_round_type) :: inherited
    call ieee_get_rounding_mode(inherited)
    if (inherited /= ieee_down) error stop 7
    call ieee_set_rounding_mode(ieee_up)
    call ieee_set_underflow_mode(.false.)
    call ieee_set_halting_mode(ieee_invalid, .true.)
    if (early) return
    error stop 8
  end subroutine

  pure real function inverse(x)
    real, intent(in) :: x
    inverse = 1/x
  end function
end program

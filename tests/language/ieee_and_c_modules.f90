program ieee_and_c_modules
  use, intrinsic :: ieee_arithmetic
  use, intrinsic :: iso_c_binding
  implicit none
  real(8) :: x(4)
  integer(c_int), target :: storage(6) = [1, 2, 3, 4, 5, 6]
  integer(c_int), pointer :: matrix(:, :)
  type(c_ptr) :: address
  real :: third(2), three
  logical :: raised
  integer :: field

  x = ieee_value(1d0, [ieee_quiet_nan, ieee_negative_inf, ieee_negative_zero, ieee_positive_denormal])
  if (any(ieee_is_nan(x) .neqv. [.true., .false., .false., .false.])) error stop 'is_nan'
  if (any(ieee_is_finite(x) .neqv. [.false., .false., .true., .true.])) error stop 'is_finite'
  if (any(ieee_is_negative(x) .neqv. [.false., .true., .true., .false.])) error stop 'is_negative'
  if (any(ieee_is_normal(x) .neqv. [.false., .false., .true., .false.])) error stop 'is_normal'
  if (any(ieee_class(x) /= [ieee_quiet_nan, ieee_negative_inf, ieee_negative_zero, ieee_positive_denormal])) &
    error stop 'class'
  if (ieee_class(-2.0) /= ieee_negative_normal .or. .not. isnan(x(1))) error stop 'class of a single'
  if (ieee_rint(2.5) /= 2 .or. ieee_rem(7.0, 2.0) /= -1 .or. ieee_logb(10d0) /= 3) error stop 'arithmetic'
  call ieee_set_flag(ieee_overflow, .true.)
  call ieee_get_flag(ieee_overflow, raised)
  call ieee_set_flag(ieee_all, .false.)
  if (.not. raised) error stop 'flag'

  three = 3
  call ieee_set_rounding_mode(ieee_down)
  third(1) = 1/three
  call ieee_set_rounding_mode(ieee_up)
  third(2) = 1/three
  call ieee_set_rounding_mode(ieee_nearest)
  if (ieee_next_up(third(1)) /= third(2)) error stop 'rounding modes'
  call ieee_set_underflow_mode(.false.)
  third(1) = tiny(three)/three
  call ieee_set_underflow_mode(.true.)
  third(2) = tiny(three)/three
  if (third(1) /= 0 .or. third(2) == 0) error stop 'underflow modes'

  address = c_null_ptr
  if (c_associated(address)) error stop 'null'
  address = c_loc(storage)
  call c_f_pointer(address, matrix, [2, 3])
  if (matrix(1, 3) /= 5 .or. .not. c_associated(address, c_loc(matrix(1, 1)))) error stop 'c_f_pointer'
  if (c_sizeof(storage) /= 24) error stop 'c_sizeof'

  field = 255
  call mvbits(storage(5), 0, 3, field, 2)
  if (field /= 247) error stop 'mvbits'
  print '(a)', 'ok'
end program

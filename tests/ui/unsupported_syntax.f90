! Valid Fortran that accc refuses by name.
subroutine unsupported_syntax
  real :: halo(9)[*] ! <- coarrays
  type matrix(k) ! <- parameterised
  end type
  sync all ! <- coarrays
  entry second_door ! <- entry
end subroutine

! Valid Fortran that accc refuses by name.
subroutine unsupported_syntax
  real :: halo(9)[*] ! <- coarrays
  type matrix(k) ! <- parameterised
  end type
  sync all ! <- coarrays
  pause ! <- pause
end subroutine

subroutine atomic_forms(x, v)
  integer :: x
  real :: v
  !$acc atomic read
  v = x
  !$acc atomic write
  x = 1
  !$acc atomic update
  x = x + 2
  !$acc atomic capture
  v = x
  x = max(x, 3)
  !$acc end atomic
  !$acc atomic capture
  x = 4 - x
  v = x
  !$acc end atomic
end subroutine

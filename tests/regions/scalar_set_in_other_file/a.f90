! In a kernels region, a routine from another file sets a module scalar that the region then reads.
module state
  implicit none
  real :: dt = 0
  !$acc declare copyin(dt)
contains
  subroutine choose_step(x)
    !$acc routine seq
    real, value :: x
    dt = x
  end subroutine
end module

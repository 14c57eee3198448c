module fields
  implicit none
  real, allocatable :: old(:), new(:)
  real, allocatable, target :: shown(:)
  real :: factor = 2
contains
  subroutine swap_here()
    real, allocatable :: spare(:)
    old(2) = 5
    call exchange(old, new)
    new(2) = new(2) + 1
    call move_alloc(new, spare)
    call move_alloc(old, new)
    call move_alloc(spare, old)
    if (old(2) /= 6) error stop 1
  end subroutine

  subroutine exchange(a, b)
    real, allocatable :: a(:), b(:), spare(:)
    call move_alloc(a, spare)
    call move_alloc(b, a)
    call move_alloc(spare, b)
  end subroutine
end module

! A region sees what its callees allocate or point elsewhere, and they see what it does.
! devices: host multicore
module held
  implicit none
  integer, allocatable :: shared(:)
  integer, pointer :: window(:)
  integer, target :: values(4) = [1, 2, 3, 4]
contains
  pure integer function total()
    total = sum(shared) + sum(window)
  end function
  subroutine change
    shared = [5, 5, 5, 5]
    window => values(4:)
  end subroutine
end module

program p
  use held
  implicit none
  integer, allocatable :: w(:)
  integer :: r(3)
  w = [1]
  !$acc kernels
  call grow(w)
  r(1) = sum(w)
  !$acc end kernels
  if (r(1) /= 6 .or. size(w) /= 3) error stop 1
  !$acc serial
  call grow_in_host
  !$acc end serial
  if (size(w) /= 2 .or. sum(w) /= 15) error stop 2
  !$acc serial
  call release(w)
  !$acc end serial
  if (allocated(w)) error stop 3

  shared = [1]
  window => values
  !$acc serial
  shared = [2, 3, 4]
  window => values(2:3)
  r(2) = total()
  call change
  r(3) = sum(shared) + sum(window)
  !$acc end serial
  if (any(r(2:) /= [14, 24]) .or. size(shared) /= 4 .or. size(window) /= 1) error stop 4
  print '(a)', 'ok'
contains
  subroutine grow(array)
    integer, allocatable :: array(:)
    array = [1, 2, 3]
  end subroutine
  subroutine grow_in_host
    w = [7, 8]
  end subroutine
  subroutine release(array)
    integer, allocatable, intent(out) :: array(:)
  end subroutine
end

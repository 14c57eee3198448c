module grid
  implicit none
  integer :: scale = 1
  !$acc declare copyin(scale)
contains
  integer function weight(i)
    !$acc routine seq
    integer, value :: i
    weight = 2*scale*i
  end function
end module

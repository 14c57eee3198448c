! A region and its routines agree on where a module's pointer points.
module held
  implicit none
  integer, pointer :: window(:)
  integer, target :: values(4) = [1, 2, 3, 4]
  !$acc declare copyin(values) create(window)
contains
  pure integer function total()
    !$acc routine seq
    total = sum(window)
  end function
  subroutine narrow
    !$acc routine seq
    window => values(4:)
  end subroutine
end module

program p
  use held
  implicit none
  integer :: r(2)
  !$acc serial
  window => values(2:3)
  r(1) = total()
  call narrow
  r(2) = sum(window)
  !$acc end serial
  if (any(r /= [5, 4])) error stop
  print '(a)', 'ok'
end

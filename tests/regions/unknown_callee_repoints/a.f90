module held
  implicit none
  type view
    integer, pointer :: p(:)
  end type
  integer, target :: values(4) = [1, 2, 3, 4]
  integer, pointer :: window(:)
  type(view) :: v
  integer, allocatable :: counts(:)
  !$acc declare copyin(values) create(window, v)
end module

subroutine narrow(first)
  use held
  !$acc routine seq
  integer, value :: first
  window => values(first:)
  v%p => values(:first)
end subroutine

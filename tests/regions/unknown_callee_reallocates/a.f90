module held
  implicit none
  integer, allocatable :: w(:)
  !$acc declare create(w)
end module

subroutine resize(n)
  use held
  !$acc routine seq
  integer :: n
  if (allocated(w)) deallocate(w)
  allocate(w(n))
  w = n
end subroutine

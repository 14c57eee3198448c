module mesh
  integer, private :: secret
  integer :: spacing
end module

subroutine first
  use mesh, only: secret ! <- private
  use mesh, only: spaceing ! <- spacing
end subroutine

! Nothing is said about the names that the missing module may have had.
subroutine second
  use physics ! <- cannot find
  implicit none
  print *, gravity
end subroutine

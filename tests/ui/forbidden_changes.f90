subroutine forbidden_changes(n)
  implicit none
  integer, intent(in) :: n
  integer, parameter :: limit = 3
  integer :: i, plain(3)
  integer, pointer :: view(:)
  n = 0 ! <- intent(in)
  limit = 4 ! <- constant
  do i = 1, n
    i = i + 1 ! <- loop
  end do
  view => plain ! <- target
  allocate (plain(n)) ! <- neither
end subroutine

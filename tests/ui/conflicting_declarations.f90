module conflicting_declarations
  implicit none
  integer :: count
  real :: count ! <- already has a type
  real(3) :: odd ! <- kind 3
  real, allocatable :: fixed(10) ! <- allocatable
  type :: node
    type(node) :: next ! <- contain itself
  end type
contains
  subroutine step(n)
    integer, intent(in) :: n
    real, save :: history(n) ! <- constant bounds
    real, intent(out) :: extra ! <- not a dummy
  end subroutine
end module

subroutine declared_at_odds(a)
  !$acc declare copy(a)
  !$acc declare present(a) ! <- otherwise
end subroutine

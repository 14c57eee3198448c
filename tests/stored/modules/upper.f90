module upper
  use lower, double => twice
  implicit none
  !$acc routine(halved) seq
  type, extends(node) :: leaf
    real :: weight = 1.5
  end type
  interface double
    module procedure twice_text
  end interface
contains
  function twice_text(word)
    character(*), intent(in) :: word
    character(:), allocatable :: twice_text
    twice_text = word//word
  end function
end module

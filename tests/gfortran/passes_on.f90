! One of accc's modules, which passes on a module of gfortran's and builds on it.
module passes_on
  use library
  implicit none
  type, extends(spot) :: own
    real, allocatable :: more(:)
  contains
    procedure, nopass :: outside
  end type
  interface twice
    module procedure twice_text
  end interface
contains
  function twice_text(text)
    character(*), intent(in) :: text
    character(2*len(text)) :: twice_text
    twice_text = text//text
  end function
  function squares(y)
    real, intent(in) :: y(:)
    real :: squares(size(y))
    squares = y*y
  end function
  subroutine aim_at_outside(p)
    procedure(outside), pointer :: p
    p => outside
  end subroutine
end module

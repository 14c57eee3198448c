module kinds
  use shapes
  implicit none
  integer :: unit_length = 3
  !$acc declare copyin(unit_length)
  type, extends(shape) :: square
    integer :: side
  contains
    procedure :: area => square_area, spread => count_up
  end type
  type, extends(rounded) :: disc
    integer :: pad(3), radius
  contains
    procedure :: area => disc_area, spread => count_down
  end type
  type, extends(disc) :: ring
  end type
contains
  integer function square_area(self)
    !$acc routine seq
    class(square), intent(in) :: self
    square_area = self%side**2
  end function
  integer function disc_area(self)
    !$acc routine seq
    class(disc), intent(in) :: self
    disc_area = unit_length*self%radius**2
  end function
  subroutine count_up(self, row)
    !$acc routine vector
    class(square), intent(in) :: self
    integer, intent(inout) :: row(:)
    integer :: i
    !$acc loop vector
    do i = 1, size(row)
      row(i) = row(i) + i*self%tag
    end do
  end subroutine
  subroutine count_down(self, row)
    !$acc routine seq
    class(disc), intent(in) :: self
    integer, intent(inout) :: row(:)
    integer :: i
    row = row - [(i, i = 1, size(row))]*self%tag
  end subroutine
  integer function hundreds(i)
    !$acc routine seq
    integer, intent(in) :: i
    hundreds = 100*i
  end function
  integer function negated(i)
    !$acc routine seq
    integer, intent(in) :: i
    negated = -i
  end function
end module

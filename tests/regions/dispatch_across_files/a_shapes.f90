! Kernels that are compiled before the types and procedures that they end up calling.
module shapes
  implicit none
  type, abstract :: shape
    integer :: tag = 1
  contains
    procedure(measure), deferred :: area
    procedure(spreader), deferred :: spread
    procedure, non_overridable :: twice
  end type
  type, extends(shape), abstract :: rounded
  end type
  type slot
    class(shape), allocatable :: it
    procedure(rule), pointer, nopass :: weight => null()
  end type
  abstract interface
    integer function measure(self)
      import
      !$acc routine seq
      class(shape), intent(in) :: self
    end function
    subroutine spreader(self, row)
      import
      !$acc routine vector
      class(shape), intent(in) :: self
      integer, intent(inout) :: row(:)
    end subroutine
    integer function rule(i)
      !$acc routine seq
      integer, intent(in) :: i
    end function
  end interface
contains
  integer function twice(self)
    !$acc routine seq
    class(shape), intent(in) :: self
    twice = 2*self%area()
    select type (self)
    class is (rounded)
      twice = -twice
    end select
  end function

  subroutine survey(slots, last, table)
    type(slot), intent(in) :: slots(:)
    procedure(rule) :: last
    integer, intent(out) :: table(:, :)
    integer :: k
    !$acc parallel loop gang present(slots) copyout(table)
    do k = 1, size(slots)
      table(:, k) = slots(k)%it%twice() + slots(k)%weight(k)
      call slots(k)%it%spread(table(:, k))
      table(1, k) = last(table(1, k))
    end do
  end subroutine
end module

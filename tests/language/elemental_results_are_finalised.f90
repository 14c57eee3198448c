! The results of an impure elemental function are made in array element order, and finalised after the statement.
module tickets
  implicit none
  integer :: calls = 0, finalised = 0
  type ticket
    integer, allocatable :: number(:)
    integer, pointer :: shared => null()
  contains
    final :: void
  end type
contains
  impure elemental type(ticket) function draw(unused)
    integer, intent(in) :: unused
    calls = calls + 1
    draw%number = [calls]
    allocate (draw%shared, source=calls)
  end function

  subroutine void(used)
    type(ticket), intent(inout) :: used
    finalised = finalised + 1
    used%shared = 0
    deallocate (used%shared)
  end subroutine

  elemental integer function digits_of(drawn)
    type(ticket), intent(in) :: drawn
    digits_of = 10*drawn%number(1) + drawn%shared
  end function
end module

program elemental_results_are_finalised
  use tickets
  implicit none
  integer :: numbers(3) = 0
  numbers = digits_of(cshift(draw(numbers), 1))
  if (any(numbers /= [22, 33, 11]) .or. calls /= 3 .or. finalised /= 3) error stop 'cshift'
  numbers = sum(digits_of(spread(draw(numbers), 2, 2)), 2)
  if (any(numbers /= [88, 110, 132]) .or. calls /= 6 .or. finalised /= 6) error stop 'spread'
  print '(a)', 'ok'
end program

module library
  implicit none
contains
  integer function square(i)
    !$acc routine seq
    integer, value :: i
    square = i * i
  end function

  subroutine write_sum(unit, values)
    integer, intent(in) :: unit, values(:)
    integer :: i, total
    total = 0
    !$acc parallel loop reduction(+:total)
    do i = 1, size(values)
      total = total + values(i)
    end do
    write (unit, '(i8)') total
  end subroutine
end module

! An error in one statement hides none in the others, and draws no more.
subroutine syntax_and_names(field)
  implicit none
  real :: field(9), total
  integer :: i
  total = 2* ! <- expression
  !$acc enter data copin(field) ! <- copyin
  do i = 1, 9
    if (field(i) >) go to 10 ! <- expression
    totl = totl + field(i) ! <- total
  end do
10 total = .true. ! <- logical
end subroutine

! Shares a unit and a device routine with library.f90.
program user
  use library
  implicit none
  integer :: i, unit, total, squares(100)

  !$acc parallel loop
  do i = 1, 100
    squares(i) = square(i)
  end do
  open (newunit=unit, status='scratch')
  call write_sum(unit, squares)
  rewind (unit)
  read (unit, '(i8)') total
  if (total /= 338350) error stop 'the sum differs'
  print '(a)', 'ok'
end program

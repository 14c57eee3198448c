program dispatch_across_files
  use kinds
  implicit none
  type(slot) :: slots(3)
  integer :: table(70, 3), expected(70, 3), i, k
  slots(1)%weight => hundreds
  slots(2)%weight => negated
  slots(3)%weight => hundreds
  ! The dynamic types reach the device only when the components are attached.
  !$acc enter data copyin(slots)
  slots(1)%it = square(1, 5)
  slots(2)%it = disc(2, 0, 2)
  slots(3)%it = ring(3, 0, 1)
  do k = 1, 3
    !$acc enter data copyin(slots(k)%it)
  end do
  call survey(slots, negated, table)
  expected = reshape([(150 + i, i = 1, 70), (-26 - 2*i, i = 1, 70), (294 - 3*i, i = 1, 70)], [70, 3])
  expected(1, :) = -expected(1, :)
  if (any(table /= expected)) error stop
  print '(a)', 'ok'
end program

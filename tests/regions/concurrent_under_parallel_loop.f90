! A directive on `do concurrent` leaves each iteration its own work array.
program p
  implicit none
  integer :: work(300), sums(2700), i
  !$acc parallel loop
  do concurrent(i=1:2700)
    work = mod(i, 9)
    sums(i) = sum(work)
  end do
  if (any(sums /= [(300*mod(i, 9), i=1, 2700)])) error stop
  print '(a)', 'ok'
end

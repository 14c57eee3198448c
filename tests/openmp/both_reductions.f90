! One file has reductions of both standards.
! flags: -fopenmp
program both_reductions
  implicit none
  integer :: i, total
  total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, 40
    total = total + i
  end do
  !$omp parallel do reduction(+:total)
  do i = 1, 40
    total = total + 1
  end do
  if (total /= 860) error stop
  print '(a)', 'ok'
end program

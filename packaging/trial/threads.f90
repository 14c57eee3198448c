program threads
  use omp_lib
  implicit none
  integer :: i, total, seen(0:2)

  seen = 0
  !$omp parallel num_threads(3)
  seen(omp_get_thread_num()) = omp_get_num_threads()
  !$omp end parallel

  total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, 1000
    total = total + i
  end do
  if (any(seen /= 3) .or. total /= 500500) error stop 'the sums differ'
  print '(a)', 'ok'
end program

! flags: -stdpar
program concurrent_without_directives
  use openacc
  implicit none
  integer, parameter :: n = 40
  real :: a(n, n), total
  logical :: offloaded(n)
  integer :: i, j

  total = 0
  do concurrent (i=1:n, j=1:n)
    a(i, j) = i - 2*j
  end do
  do concurrent (i=1:n, j=1:n, i > j) reduce(+:total)
    total = total + a(i, j)
  end do
  if (total /= sum([((i - 2*j, i=j + 1, n), j=1, n)])) error stop 1
  do concurrent (i=1:n)
    offloaded(i) = acc_on_device(acc_device_not_host)
  end do
  if (acc_get_device_type() == acc_device_emu .and. .not. all(offloaded)) error stop 2
  print '(a)', 'ok'
end program

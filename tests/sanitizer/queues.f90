! Uses of data that queued work has not been waited for.
program queues
  implicit none
  integer, parameter :: n = 100
  integer :: a(n), b(n), i, kept

  !$acc parallel loop copyout(a) async(1)
  do i = 1, n
    a(i) = i
  end do
  kept = a(7) ! <- 'a(7)', while queue 1 may still write it
  !$acc wait

  !$acc data copy(a) create(b)
  !$acc update device(a) async(2)
  a(9) = 0 ! <- 'a(9)', while queue 2 may still read it
  !$acc wait(2)
  !$acc update device(a)

  !$acc kernels async(3)
  b = 1
  !$acc end kernels
  !$acc kernels async(4)
  a = b ! <- 'b(1)', while queue 3 may still write it
  !$acc end kernels
  !$acc update self(a) ! <- 'a(1)' on the device, while queue 4
  !$acc wait

  ! Waits are transitive.
  !$acc kernels async(5)
  b = 2
  !$acc end kernels
  !$acc wait(5) async(6)
  !$acc kernels async(7) wait(6)
  a = b
  !$acc end kernels
  !$acc wait(7)
  !$acc update self(b)
  !$acc end data
end program

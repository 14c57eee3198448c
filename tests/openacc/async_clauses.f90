! `async` and `wait` on every directive that takes them. emu runs queued work only when something waits for it, so a
! missing wait gives a wrong result there, and work that should have been queued is seen to have run.
program async_clauses
  use openacc
  implicit none
  integer, parameter :: n = 100
  integer :: a(n), b(n), i
  logical :: held_back

  !$acc init
  held_back = acc_get_device_type() == acc_device_emu
  a = 0
  !$acc enter data copyin(a) create(b) async(1)
  !$acc parallel loop async(2) wait(1)
  do i = 1, n
    a(i) = a(i) + 1
  end do
  !$acc kernels async(3) wait(2)
  a = 2*a
  !$acc end kernels
  !$acc serial async(4) wait(devnum: acc_get_device_num(acc_get_device_type()): queues: 3)
  a = a + 3
  !$acc end serial
  !$acc wait(4) async(5)
  !$acc update self(a) async(6) wait(5)
  !$acc wait(6) if(n < 0)
  if (held_back .and. any(a /= 0)) error stop 1
  !$acc wait(6)
  if (any(a /= 5)) error stop 2

  !$acc set default_async(7)
  !$acc set default_async(8) if(n < 0)
  if (acc_get_default_async() /= 7) error stop 3
  b = 0
  !$acc kernels async
  b = a + 1
  !$acc end kernels
  !$acc exit data copyout(b) async(9) wait(7)
  if (held_back .and. any(b /= 0)) error stop 4
  !$acc wait
  if (any(b /= 6)) error stop 5

  !$acc kernels async(1)
  a = 7
  !$acc end kernels
  !$acc data copyout(b) async(2) wait(1)
  !$acc kernels async(2)
  b = a
  !$acc end kernels
  !$acc end data
  if (held_back .and. any(b /= 6)) error stop 6
  !$acc update self(a) wait
  if (any(b /= 7)) error stop 7

  ! Each of these directives runs what queue 1 holds back, or adds to it.
  do i = 1, 3
    !$acc kernels async(1)
    a = 10*i
    !$acc end kernels
    !$acc update self(a) async(1)
    select case (i)
    case (1)
      !$acc data create(b) wait(1)
      !$acc end data
    case (2)
      !$acc enter data create(b) wait(1)
    case (3)
      !$acc exit data delete(b) wait(1)
    end select
    if (any(a /= 10*i)) error stop 12
  end do
  !$acc enter data copyin(b) async(1)
  if (held_back .and. acc_async_test(1)) error stop 13
  !$acc exit data delete(b) wait(1)

  ! Shutting a device down forgets its data.
  !$acc shutdown if(n < 0)
  if (.not. acc_is_present(a)) error stop 8
  !$acc shutdown
  if (held_back .and. acc_is_present(a)) error stop 9
  !$acc set device_type(host)
  if (acc_get_device_type() /= acc_device_host) error stop 10
  if (held_back) then
    !$acc init device_type(emu) device_num(0)
    if (acc_get_device_type() /= acc_device_emu) error stop 11
  end if
  print '(a)', 'ok'
end program

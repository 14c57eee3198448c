! Shares a loop among all devices of the current type, and hands a result from one to another.
! On emu, ACCC_EMU_DEVICES sets how many there are.
program all_devices
  use openacc
  implicit none
  integer, parameter :: n = 600
  integer, allocatable :: a(:, :)
  integer :: gathered(n), device_type, devices, device, i
  character(80) :: name

  device_type = acc_get_device_type()
  devices = acc_get_num_devices(device_type)
  allocate (a(n, 0:devices - 1), source=0)

  do device = 0, devices - 1
    call acc_set_device_num(device, device_type)
    if (acc_get_device_num(device_type) /= device) error stop 1
    call acc_get_property_string(device, device_type, acc_property_name, name)
    if (name == '') error stop 2
    if (device > 0 .and. acc_is_present(a(:, 0))) error stop 3
    !$acc enter data create(a(:, device)) async(1)
    !$acc parallel loop present(a(:, device)) async(1)
    do i = 1, n
      a(i, device) = i + device
    end do
  end do

  !$acc set device_num(0)
  !$acc data copyout(gathered)
  !$acc wait(devnum: devices - 1: queues: 1)
  call acc_memcpy_d2d(gathered, a(:, devices - 1), 4*n, 0, devices - 1)
  !$acc end data
  if (any(gathered /= [(i + devices - 1, i=1, n)])) error stop 4

  do device = 0, devices - 1
    call acc_init_device(device, device_type)
    !$acc exit data copyout(a(:, device)) async(1)
  end do
  do device = 0, devices - 1
    call acc_wait_all_device(device)
    if (any(a(:, device) /= [(i + device, i=1, n)])) error stop 5
  end do
  !$acc init device_num(0)
  if (acc_get_device_num(device_type) /= 0) error stop 6
  call acc_shutdown(device_type)
  print '(a)', 'ok'
end program

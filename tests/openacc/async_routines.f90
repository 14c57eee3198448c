! The routines that take a queue or a device. emu holds queued work back, so each is seen to wait, or not to.
program async_routines
  use openacc
  use, intrinsic :: iso_c_binding
  implicit none
  integer, parameter :: n = 10
  integer, target :: a(n), b(n)
  integer :: device
  logical :: emulated

  emulated = acc_get_device_type() == acc_device_emu
  device = acc_get_device_num(acc_get_device_type())
  call waits()
  call copies()
  call c_linkage()
  if (emulated) then
    call data_movement()
    call pointers()
    call devices()
  end if
  print '(a)', 'ok'

contains

  subroutine waits()
    integer :: way
    a = 0
    !$acc data create(a)
    do way = 1, 8
      !$acc kernels async(1)
      a = way
      !$acc end kernels
      !$acc update self(a) async(1)
      if (emulated .and. a(1) == way) error stop 1
      select case (way)
      case (1); call acc_wait_device(1, device)
      case (2); call acc_async_wait(1)
      case (3); call acc_async_wait_all()
      case (4); call acc_wait_device_async(1, 2, device); call acc_wait(2)
      case (5); call acc_wait_all_device_async(2, device); call acc_wait(2)
      case (6); if (acc_wait_any_device(2, [acc_async_sync, 1], device) /= 2) error stop 2
      case (7); do while (.not. acc_async_test_device(1, device)); end do
      case (8); do while (.not. acc_async_test_all_device(device)); end do
      end select
      if (any(a /= way)) error stop 3
    end do
    !$acc end data
  end subroutine

  subroutine copies()
    type(c_ptr) :: first, second
    first = acc_malloc(4*n); second = acc_malloc(4*n)
    a = 3; b = 0
    call acc_memcpy_to_device_async(first, a, 4*n, 1)
    call acc_memcpy_device_async(second, first, 4*n, 1)
    call acc_memcpy_from_device_async(b, second, 4*n, 1)
    if (emulated .and. any(b /= 0)) error stop 4
    call acc_wait(1)
    if (any(b /= 3)) error stop 5
    call acc_free(first); call acc_free(second)
    a = 4
    !$acc data copyin(a) copyout(b)
    call acc_memcpy_d2d_async(b, a, 4*n, device, device, 1)
    call acc_wait(1)
    !$acc end data
    if (any(b /= 4)) error stop 6
  end subroutine

  subroutine c_linkage()
    interface
      type(c_ptr) function c_copyin(data, bytes) bind(c, name='acc_copyin')
        import
        type(c_ptr), value :: data
        integer(c_size_t), value :: bytes
      end function
      subroutine c_copyout(data, bytes) bind(c, name='acc_copyout')
        import
        type(c_ptr), value :: data
        integer(c_size_t), value :: bytes
      end subroutine
    end interface
    type(c_ptr) :: address
    a = 5
    address = c_copyin(c_loc(a), c_sizeof(a))
    if (.not. c_associated(address, acc_deviceptr(a))) error stop 7
    !$acc kernels present(a)
    a = a + 1
    !$acc end kernels
    call c_copyout(c_loc(a), c_sizeof(a))
    if (any(a /= 6)) error stop 8
  end subroutine

  subroutine data_movement()
    a = 1; b = 2
    call acc_copyin_async(a, 1)
    call acc_create_async(b, 1)
    call acc_present_or_create(b)
    call acc_update_device_async(b, 1)
    a = 0; b = 0
    call acc_copyout_async(a, 1)
    call acc_copyout_finalize_async(b, 1)
    if (any(a /= 0) .or. any(b /= 0)) error stop 9
    call acc_wait(1)
    if (any(a /= 1) .or. any(b /= 2)) error stop 10

    call acc_present_or_copyin(a); call acc_pcreate(a)
    call acc_delete_async(a, 1)
    if (.not. acc_is_present(a)) error stop 11
    call acc_delete_async(a, 1)
    if (acc_is_present(a)) error stop 12
    call acc_create(a); call acc_create(a); call acc_create(b); call acc_create(b)
    call acc_delete_finalize(a)
    call acc_delete_finalize_async(b, 1)
    if (acc_is_present(a) .or. acc_is_present(b)) error stop 13
    call acc_wait(1)
  end subroutine

  subroutine pointers()
    type :: holder
      integer, pointer :: values(:)
    end type
    type(holder) :: h(1)
    integer(8) :: held
    integer :: way, k
    h(1)%values => a
    !$acc data copyin(a, h)
    do way = 1, 5
      select case (way)
      case (1, 3); call acc_attach_async(h(1)%values, 1); call acc_attach(h(1)%values)
      case (2); call acc_detach_finalize(h(1)%values)
      case (4); call acc_detach_async(h(1)%values, 1); call acc_detach(h(1)%values)
      case (5); call acc_attach(h(1)%values); call acc_attach(h(1)%values); call acc_detach_finalize_async(h(1)%values, 1)
      end select
      !$acc serial loop copyout(held) wait(1)
      do k = 1, 1
        held = loc(h(k)%values)
      end do
      if ((held /= loc(a)) .neqv. any(way == [1, 3])) error stop 14
    end do
    !$acc end data
  end subroutine

  subroutine devices()
    integer, allocatable :: large(:)
    integer(8) :: free
    character(20) :: vendor, driver
    free = acc_get_property(device, acc_device_emu, acc_property_free_memory)
    if (free > acc_get_property(device, acc_device_emu, acc_property_memory)) error stop 15
    allocate (large(100000))
    call acc_create(large)
    if (acc_get_property(device, acc_device_emu, acc_property_free_memory) > free - 400000) error stop 16
    call acc_get_property_string(device, acc_device_emu, acc_property_vendor, vendor)
    call acc_get_property_string(device, acc_device_emu, acc_property_driver, driver)
    if (vendor == '' .or. driver == '') error stop 17
    call acc_shutdown_device(device, acc_device_emu)
    if (acc_is_present(large)) error stop 18
    call acc_set_device_type(acc_device_host)
    if (acc_get_device_type() /= acc_device_host) error stop 19
    call acc_init(acc_device_emu)
    if (acc_get_device_type() /= acc_device_emu) error stop 20
  end subroutine
end program

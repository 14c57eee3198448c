! The OpenACC 3.3 runtime routines. Valid in fixed and in free form.

      integer(4), parameter :: openacc_version = 202506
      integer(4), parameter :: acc_device_kind = 4
      integer(4), parameter :: acc_device_property_kind = 4
      integer(4), parameter :: acc_device_property = 4
      integer(4), parameter :: acc_handle_kind = 8

      integer(4), parameter :: acc_device_none = 0
      integer(4), parameter :: acc_device_default = 1
      integer(4), parameter :: acc_device_host = 2
      integer(4), parameter :: acc_device_not_host = 3
      integer(4), parameter :: acc_device_nvidia = 4
      integer(4), parameter :: acc_device_radeon = 5
      integer(4), parameter :: acc_device_multicore = 6
      integer(4), parameter :: acc_device_emu = 7
      integer(4), parameter :: acc_device_current = 10

      integer(4), parameter :: acc_async_noval = -1
      integer(4), parameter :: acc_async_sync = -2
      integer(4), parameter :: acc_async_default = -3

      integer(4), parameter :: acc_property_memory = 1
      integer(4), parameter :: acc_property_free_memory = 2
      integer(4), parameter :: acc_property_shared_memory_support = 3
      integer(4), parameter :: acc_property_name = 65537
      integer(4), parameter :: acc_property_vendor = 65538
      integer(4), parameter :: acc_property_driver = 65539

! Devices
      interface
        integer(4) function acc_get_num_devices(dev_type)
          integer(4), intent(in) :: dev_type
        end function
        subroutine acc_set_device_type(dev_type)
          integer(4), intent(in) :: dev_type
        end subroutine
        integer(4) function acc_get_device_type()
        end function
        subroutine acc_set_device_num(dev_num, dev_type)
          integer(4), intent(in) :: dev_num, dev_type
        end subroutine
        integer(4) function acc_get_device_num(dev_type)
          integer(4), intent(in) :: dev_type
        end function
        integer(8) function acc_get_property(dev_num, dev_type,         &
     &      property)
          integer(4), intent(in) :: dev_num, dev_type, property
        end function
        subroutine acc_get_property_string(dev_num, dev_type, property, &
     &      string)
          integer(4), intent(in) :: dev_num, dev_type, property
          character(*), intent(out) :: string
        end subroutine
        subroutine acc_init(dev_type)
          integer(4), intent(in) :: dev_type
        end subroutine
        subroutine acc_init_device(dev_num, dev_type)
          integer(4), intent(in) :: dev_num, dev_type
        end subroutine
        subroutine acc_shutdown(dev_type)
          integer(4), intent(in) :: dev_type
        end subroutine
        subroutine acc_shutdown_device(dev_num, dev_type)
          integer(4), intent(in) :: dev_num, dev_type
        end subroutine
        pure logical(4) function acc_on_device(dev_type) bind(c)
          integer(4), value :: dev_type
        end function
      end interface

! Queues
      interface
        logical(4) function acc_async_test(wait_arg)
          integer(4), intent(in) :: wait_arg
        end function
        logical(4) function acc_async_test_device(wait_arg, dev_num)
          integer(4), intent(in) :: wait_arg, dev_num
        end function
        logical(4) function acc_async_test_all()
        end function
        logical(4) function acc_async_test_all_device(dev_num)
          integer(4), intent(in) :: dev_num
        end function
        subroutine acc_wait(wait_arg)
          integer(4), intent(in) :: wait_arg
        end subroutine
        subroutine acc_wait_device(wait_arg, dev_num)
          integer(4), intent(in) :: wait_arg, dev_num
        end subroutine
        subroutine acc_wait_async(wait_arg, async_arg)
          integer(4), intent(in) :: wait_arg, async_arg
        end subroutine
        subroutine acc_wait_device_async(wait_arg, async_arg, dev_num)
          integer(4), intent(in) :: wait_arg, async_arg, dev_num
        end subroutine
        subroutine acc_wait_all()
        end subroutine
        subroutine acc_wait_all_device(dev_num)
          integer(4), intent(in) :: dev_num
        end subroutine
        subroutine acc_wait_all_async(async_arg)
          integer(4), intent(in) :: async_arg
        end subroutine
        subroutine acc_wait_all_device_async(async_arg, dev_num)
          integer(4), intent(in) :: async_arg, dev_num
        end subroutine
        subroutine acc_async_wait(wait_arg)
          integer(4), intent(in) :: wait_arg
        end subroutine
        subroutine acc_async_wait_all()
        end subroutine
        subroutine acc_set_default_async(async_arg)
          integer(4), intent(in) :: async_arg
        end subroutine
        integer(8) function acc_get_default_async()
        end function
        integer(8) function acc_get_cuda_stream(async_arg)
          integer(4), intent(in) :: async_arg
        end function
        integer(8) function acc_get_hip_stream(async_arg)
          integer(4), intent(in) :: async_arg
        end function
        subroutine acc_set_cuda_stream(async_arg, stream)
          integer(4), intent(in) :: async_arg
          integer(8), intent(in) :: stream
        end subroutine
        subroutine acc_set_hip_stream(async_arg, stream)
          integer(4), intent(in) :: async_arg
          integer(8), intent(in) :: stream
        end subroutine
      end interface
      interface acc_wait_any
        integer(4) function acc_wait_any(count, wait_arg)
          integer(4), intent(in) :: count
          integer(4), dimension(*), intent(in) :: wait_arg
        end function
        integer(4) function accc_f_wait_any(count, wait_arg) bind(c)
          integer(4), value :: count
          integer(8), dimension(*), intent(in) :: wait_arg
        end function
      end interface
      interface acc_wait_any_device
        integer(4) function acc_wait_any_device(count, wait_arg,        &
     &      dev_num)
          integer(4), intent(in) :: count, dev_num
          integer(4), dimension(*), intent(in) :: wait_arg
        end function
        integer(4) function accc_f_wait_any_device(count, wait_arg,     &
     &      dev_num) bind(c)
          integer(4), value :: count, dev_num
          integer(8), dimension(*), intent(in) :: wait_arg
        end function
      end interface

! Data
      interface acc_copyin
        subroutine accc_f_copyin(data_arg) bind(c)
          type(*), dimension(..) :: data_arg
        end subroutine
        subroutine accc_f_copyin_4(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes
        end subroutine
        subroutine accc_f_copyin_8(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
        end subroutine
      end interface
      interface acc_copyin_async
        subroutine accc_f_copyin_async(data_arg, async_arg) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: async_arg
        end subroutine
        subroutine accc_f_copyin_async_4(data_arg, bytes, async_arg)    &
     &      bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes, async_arg
        end subroutine
        subroutine accc_f_copyin_async_8(data_arg, bytes, async_arg)    &
     &      bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
          integer(4), value :: async_arg
        end subroutine
      end interface
      interface acc_create
        subroutine accc_f_create(data_arg) bind(c)
          type(*), dimension(..) :: data_arg
        end subroutine
        subroutine accc_f_create_4(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes
        end subroutine
        subroutine accc_f_create_8(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
        end subroutine
      end interface
      interface acc_create_async
        subroutine accc_f_create_async(data_arg, async_arg) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: async_arg
        end subroutine
        subroutine accc_f_create_async_4(data_arg, bytes, async_arg)    &
     &      bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes, async_arg
        end subroutine
        subroutine accc_f_create_async_8(data_arg, bytes, async_arg)    &
     &      bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
          integer(4), value :: async_arg
        end subroutine
      end interface
      interface acc_copyout
        subroutine accc_f_copyout(data_arg) bind(c)
          type(*), dimension(..) :: data_arg
        end subroutine
        subroutine accc_f_copyout_4(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes
        end subroutine
        subroutine accc_f_copyout_8(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
        end subroutine
      end interface
      interface acc_copyout_async
        subroutine accc_f_copyout_async(data_arg, async_arg) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: async_arg
        end subroutine
        subroutine accc_f_copyout_async_4(data_arg, bytes, async_arg)   &
     &      bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes, async_arg
        end subroutine
        subroutine accc_f_copyout_async_8(data_arg, bytes, async_arg)   &
     &      bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
          integer(4), value :: async_arg
        end subroutine
      end interface
      interface acc_copyout_finalize
        subroutine accc_f_copyout_finalize(data_arg) bind(c)
          type(*), dimension(..) :: data_arg
        end subroutine
        subroutine accc_f_copyout_finalize_4(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes
        end subroutine
        subroutine accc_f_copyout_finalize_8(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
        end subroutine
      end interface
      interface acc_copyout_finalize_async
        subroutine accc_f_copyout_finalize_async(data_arg, async_arg)   &
     &      bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: async_arg
        end subroutine
        subroutine accc_f_copyout_finalize_async_4(data_arg, bytes,     &
     &      async_arg) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes, async_arg
        end subroutine
        subroutine accc_f_copyout_finalize_async_8(data_arg, bytes,     &
     &      async_arg) bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
          integer(4), value :: async_arg
        end subroutine
      end interface
      interface acc_delete
        subroutine accc_f_delete(data_arg) bind(c)
          type(*), dimension(..) :: data_arg
        end subroutine
        subroutine accc_f_delete_4(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes
        end subroutine
        subroutine accc_f_delete_8(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
        end subroutine
      end interface
      interface acc_delete_async
        subroutine accc_f_delete_async(data_arg, async_arg) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: async_arg
        end subroutine
        subroutine accc_f_delete_async_4(data_arg, bytes, async_arg)    &
     &      bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes, async_arg
        end subroutine
        subroutine accc_f_delete_async_8(data_arg, bytes, async_arg)    &
     &      bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
          integer(4), value :: async_arg
        end subroutine
      end interface
      interface acc_delete_finalize
        subroutine accc_f_delete_finalize(data_arg) bind(c)
          type(*), dimension(..) :: data_arg
        end subroutine
        subroutine accc_f_delete_finalize_4(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes
        end subroutine
        subroutine accc_f_delete_finalize_8(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
        end subroutine
      end interface
      interface acc_delete_finalize_async
        subroutine accc_f_delete_finalize_async(data_arg, async_arg)    &
     &      bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: async_arg
        end subroutine
        subroutine accc_f_delete_finalize_async_4(data_arg, bytes,      &
     &      async_arg) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes, async_arg
        end subroutine
        subroutine accc_f_delete_finalize_async_8(data_arg, bytes,      &
     &      async_arg) bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
          integer(4), value :: async_arg
        end subroutine
      end interface
      interface acc_update_device
        subroutine accc_f_update_device(data_arg) bind(c)
          type(*), dimension(..) :: data_arg
        end subroutine
        subroutine accc_f_update_device_4(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes
        end subroutine
        subroutine accc_f_update_device_8(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
        end subroutine
      end interface
      interface acc_update_device_async
        subroutine accc_f_update_device_async(data_arg, async_arg)      &
     &      bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: async_arg
        end subroutine
        subroutine accc_f_update_device_async_4(data_arg, bytes,        &
     &      async_arg) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes, async_arg
        end subroutine
        subroutine accc_f_update_device_async_8(data_arg, bytes,        &
     &      async_arg) bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
          integer(4), value :: async_arg
        end subroutine
      end interface
      interface acc_update_self
        subroutine accc_f_update_self(data_arg) bind(c)
          type(*), dimension(..) :: data_arg
        end subroutine
        subroutine accc_f_update_self_4(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes
        end subroutine
        subroutine accc_f_update_self_8(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
        end subroutine
      end interface
      interface acc_update_self_async
        subroutine accc_f_update_self_async(data_arg, async_arg) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: async_arg
        end subroutine
        subroutine accc_f_update_self_async_4(data_arg, bytes,          &
     &      async_arg) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes, async_arg
        end subroutine
        subroutine accc_f_update_self_async_8(data_arg, bytes,          &
     &      async_arg) bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
          integer(4), value :: async_arg
        end subroutine
      end interface
      interface acc_is_present
        logical(4) function accc_f_is_present(data_arg) bind(c)
          type(*), dimension(..) :: data_arg
        end function
        logical(4) function accc_f_is_present_4(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(4), value :: bytes
        end function
        logical(4) function accc_f_is_present_8(data_arg, bytes) bind(c)
          type(*), dimension(..) :: data_arg
          integer(8), value :: bytes
        end function
      end interface
      interface acc_attach
        subroutine accc_f_attach(ptr_addr) bind(c)
          type(*), dimension(..) :: ptr_addr
        end subroutine
      end interface
      interface acc_attach_async
        subroutine accc_f_attach_async(ptr_addr, async_arg) bind(c)
          type(*), dimension(..) :: ptr_addr
          integer(4), value :: async_arg
        end subroutine
      end interface
      interface acc_detach
        subroutine accc_f_detach(ptr_addr) bind(c)
          type(*), dimension(..) :: ptr_addr
        end subroutine
      end interface
      interface acc_detach_async
        subroutine accc_f_detach_async(ptr_addr, async_arg) bind(c)
          type(*), dimension(..) :: ptr_addr
          integer(4), value :: async_arg
        end subroutine
      end interface
      interface acc_detach_finalize
        subroutine accc_f_detach_finalize(ptr_addr) bind(c)
          type(*), dimension(..) :: ptr_addr
        end subroutine
      end interface
      interface acc_detach_finalize_async
        subroutine accc_f_detach_finalize_async(ptr_addr, async_arg)    &
     &      bind(c)
          type(*), dimension(..) :: ptr_addr
          integer(4), value :: async_arg
        end subroutine
      end interface

! The names of OpenACC 2.0
      interface acc_pcopyin
        procedure accc_f_copyin, accc_f_copyin_4, accc_f_copyin_8
      end interface
      interface acc_present_or_copyin
        procedure accc_f_copyin, accc_f_copyin_4, accc_f_copyin_8
      end interface
      interface acc_pcreate
        procedure accc_f_create, accc_f_create_4, accc_f_create_8
      end interface
      interface acc_present_or_create
        procedure accc_f_create, accc_f_create_4, accc_f_create_8
      end interface

! Device addresses
      interface acc_malloc
        function accc_f_malloc_4(bytes) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          integer(4), value :: bytes
          type(c_ptr) :: accc_f_malloc_4
        end function
        function accc_f_malloc_8(bytes) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          integer(8), value :: bytes
          type(c_ptr) :: accc_f_malloc_8
        end function
      end interface
      interface
        subroutine acc_free(data_dev) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev
        end subroutine
        function acc_hostptr(data_dev) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev
          type(c_ptr) :: acc_hostptr
        end function
      end interface
      interface acc_deviceptr
        function accc_f_deviceptr(data_arg) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(*), dimension(..) :: data_arg
          type(c_ptr) :: accc_f_deviceptr
        end function
      end interface
      interface acc_map_data
        subroutine accc_f_map_data_4(data_arg, data_dev, bytes) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(*), dimension(..) :: data_arg
          type(c_ptr), value :: data_dev
          integer(4), value :: bytes
        end subroutine
        subroutine accc_f_map_data_8(data_arg, data_dev, bytes) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(*), dimension(..) :: data_arg
          type(c_ptr), value :: data_dev
          integer(8), value :: bytes
        end subroutine
      end interface
      interface acc_unmap_data
        subroutine accc_f_unmap_data(data_arg) bind(c)
          type(*), dimension(..) :: data_arg
        end subroutine
      end interface
      interface acc_memcpy_to_device
        subroutine accc_f_memcpy_to_device_4(data_dev_dest,             &
     &      data_host_src, bytes) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev_dest
          type(*), dimension(..) :: data_host_src
          integer(4), value :: bytes
        end subroutine
        subroutine accc_f_memcpy_to_device_8(data_dev_dest,             &
     &      data_host_src, bytes) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev_dest
          type(*), dimension(..) :: data_host_src
          integer(8), value :: bytes
        end subroutine
      end interface
      interface acc_memcpy_to_device_async
        subroutine accc_f_memcpy_to_device_async_4(data_dev_dest,       &
     &      data_host_src, bytes, async_arg) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev_dest
          type(*), dimension(..) :: data_host_src
          integer(4), value :: bytes, async_arg
        end subroutine
        subroutine accc_f_memcpy_to_device_async_8(data_dev_dest,       &
     &      data_host_src, bytes, async_arg) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev_dest
          type(*), dimension(..) :: data_host_src
          integer(8), value :: bytes
          integer(4), value :: async_arg
        end subroutine
      end interface
      interface acc_memcpy_from_device
        subroutine accc_f_memcpy_from_device_4(data_host_dest,          &
     &      data_dev_src, bytes) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(*), dimension(..) :: data_host_dest
          type(c_ptr), value :: data_dev_src
          integer(4), value :: bytes
        end subroutine
        subroutine accc_f_memcpy_from_device_8(data_host_dest,          &
     &      data_dev_src, bytes) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(*), dimension(..) :: data_host_dest
          type(c_ptr), value :: data_dev_src
          integer(8), value :: bytes
        end subroutine
      end interface
      interface acc_memcpy_from_device_async
        subroutine accc_f_memcpy_from_device_async_4(data_host_dest,    &
     &      data_dev_src, bytes, async_arg) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(*), dimension(..) :: data_host_dest
          type(c_ptr), value :: data_dev_src
          integer(4), value :: bytes, async_arg
        end subroutine
        subroutine accc_f_memcpy_from_device_async_8(data_host_dest,    &
     &      data_dev_src, bytes, async_arg) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(*), dimension(..) :: data_host_dest
          type(c_ptr), value :: data_dev_src
          integer(8), value :: bytes
          integer(4), value :: async_arg
        end subroutine
      end interface
      interface acc_memcpy_device
        subroutine accc_f_memcpy_device_4(data_dev_dest, data_dev_src,  &
     &      bytes) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev_dest, data_dev_src
          integer(4), value :: bytes
        end subroutine
        subroutine accc_f_memcpy_device_8(data_dev_dest, data_dev_src,  &
     &      bytes) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev_dest, data_dev_src
          integer(8), value :: bytes
        end subroutine
      end interface
      interface acc_memcpy_device_async
        subroutine accc_f_memcpy_device_async_4(data_dev_dest,          &
     &      data_dev_src, bytes, async_arg) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev_dest, data_dev_src
          integer(4), value :: bytes, async_arg
        end subroutine
        subroutine accc_f_memcpy_device_async_8(data_dev_dest,          &
     &      data_dev_src, bytes, async_arg) bind(c)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev_dest, data_dev_src
          integer(8), value :: bytes
          integer(4), value :: async_arg
        end subroutine
      end interface
      interface acc_memcpy_d2d
        subroutine accc_f_memcpy_d2d_4(data_arg_dest, data_arg_src,     &
     &      bytes, dev_num_dest, dev_num_src) bind(c)
          type(*), dimension(..) :: data_arg_dest, data_arg_src
          integer(4), value :: bytes, dev_num_dest, dev_num_src
        end subroutine
        subroutine accc_f_memcpy_d2d_8(data_arg_dest, data_arg_src,     &
     &      bytes, dev_num_dest, dev_num_src) bind(c)
          type(*), dimension(..) :: data_arg_dest, data_arg_src
          integer(8), value :: bytes
          integer(4), value :: dev_num_dest, dev_num_src
        end subroutine
      end interface
      interface acc_memcpy_d2d_async
        subroutine accc_f_memcpy_d2d_async_4(data_arg_dest,             &
     &      data_arg_src, bytes, dev_num_dest, dev_num_src,             &
     &      async_arg_src) bind(c)
          type(*), dimension(..) :: data_arg_dest, data_arg_src
          integer(4), value :: bytes, dev_num_dest, dev_num_src,        &
     &        async_arg_src
        end subroutine
        subroutine accc_f_memcpy_d2d_async_8(data_arg_dest,             &
     &      data_arg_src, bytes, dev_num_dest, dev_num_src,             &
     &      async_arg_src) bind(c)
          type(*), dimension(..) :: data_arg_dest, data_arg_src
          integer(8), value :: bytes
          integer(4), value :: dev_num_dest, dev_num_src, async_arg_src
        end subroutine
      end interface

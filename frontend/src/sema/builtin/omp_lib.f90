! The end of the module `omp_lib`, after `omp_lib.h`: the routines for device memory, and the one that device code calls too.
  interface
    function omp_target_alloc(size, device_num) &
        bind(c, name='accc_omp_target_alloc')
      use, intrinsic :: iso_c_binding
      type(c_ptr) :: omp_target_alloc
      integer(c_size_t), value :: size
      integer(c_int), value :: device_num
    end function
    subroutine omp_target_free(device_ptr, device_num) &
        bind(c, name='accc_omp_target_free')
      use, intrinsic :: iso_c_binding
      type(c_ptr), value :: device_ptr
      integer(c_int), value :: device_num
    end subroutine
    function omp_get_mapped_ptr(ptr, device_num) &
        bind(c, name='accc_omp_get_mapped_ptr')
      use, intrinsic :: iso_c_binding
      type(c_ptr) :: omp_get_mapped_ptr
      type(c_ptr), value :: ptr
      integer(c_int), value :: device_num
    end function
    function omp_target_is_present(ptr, device_num) &
        bind(c, name='accc_omp_target_is_present')
      use, intrinsic :: iso_c_binding
      integer(c_int) :: omp_target_is_present
      type(c_ptr), value :: ptr
      integer(c_int), value :: device_num
    end function
    function omp_target_associate_ptr(host_ptr, device_ptr, size, device_offset, device_num) &
        bind(c, name='accc_omp_target_associate_ptr')
      use, intrinsic :: iso_c_binding
      integer(c_int) :: omp_target_associate_ptr
      type(c_ptr), value :: host_ptr, device_ptr
      integer(c_size_t), value :: size, device_offset
      integer(c_int), value :: device_num
    end function
    function omp_target_disassociate_ptr(ptr, device_num) &
        bind(c, name='accc_omp_target_disassociate_ptr')
      use, intrinsic :: iso_c_binding
      integer(c_int) :: omp_target_disassociate_ptr
      type(c_ptr), value :: ptr
      integer(c_int), value :: device_num
    end function
    function omp_target_memcpy(dst, src, length, dst_offset, src_offset, dst_device_num, src_device_num) &
        bind(c, name='accc_omp_target_memcpy')
      use, intrinsic :: iso_c_binding
      integer(c_int) :: omp_target_memcpy
      type(c_ptr), value :: dst, src
      integer(c_size_t), value :: length, dst_offset, src_offset
      integer(c_int), value :: dst_device_num, src_device_num
    end function
    function omp_target_memcpy_rect(dst, src, element_size, num_dims, volume, dst_offsets, src_offsets, &
        dst_dimensions, src_dimensions, dst_device_num, src_device_num) &
        bind(c, name='accc_omp_target_memcpy_rect')
      use, intrinsic :: iso_c_binding
      integer(c_int) :: omp_target_memcpy_rect
      type(c_ptr), value :: dst, src
      integer(c_size_t), value :: element_size
      integer(c_int), value :: num_dims, dst_device_num, src_device_num
      integer(c_size_t), intent(in) :: volume(*), dst_offsets(*), src_offsets(*), dst_dimensions(*), src_dimensions(*)
    end function
  end interface
contains
  pure logical(4) function omp_is_initial_device()
    !$acc routine seq
    interface
      pure logical(4) function acc_on_device(dev_type) bind(c)
        integer(4), value :: dev_type
      end function
    end interface
    integer(4), parameter :: openmp_initial = 11
    omp_is_initial_device = acc_on_device(openmp_initial)
  end function
end module

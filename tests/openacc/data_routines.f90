! Manages device data with the runtime routines in place of directives.
program data_routines
  use openacc
  use, intrinsic :: iso_c_binding, only: c_associated, c_loc, c_ptr
  implicit none
  integer, parameter :: n = 1000
  logical :: separate

  separate = acc_get_property(acc_get_device_num(acc_get_device_type()), acc_get_device_type(), &
                              acc_property_shared_memory_support) == 0
  call count_references()
  call update_parts()
  call use_own_memory()
  call attach_by_hand()
  print '(a)', 'ok'

contains

  subroutine add_one(a)
    integer, intent(inout) :: a(n)
    integer :: i
    !$acc parallel loop present(a)
    do i = 1, n
      a(i) = a(i) + 1
    end do
  end subroutine

  ! Only the last release copies back, unless one is final.
  subroutine count_references()
    integer :: a(n)
    a = 0
    call acc_copyin(a)
    call acc_create(a(1), 4*n)
    call acc_pcopyin(a(10:20))
    call add_one(a)
    call acc_copyout(a)
    if (.not. acc_is_present(a)) error stop 1
    if (separate .and. any(a /= 0)) error stop 2
    call acc_copyout_finalize(a(1), 4_8*n)
    if (any(a /= 1)) error stop 3
    if (separate .and. acc_is_present(a(1), 4)) error stop 4
  end subroutine

  subroutine update_parts()
    integer :: a(n)
    a = 0
    call acc_copyin(a)
    a(1:10) = 5
    call acc_update_device(a(1:10))
    call add_one(a)
    call acc_update_self_async(a(2:n:2), 1)
    call acc_wait(1)
    call acc_delete(a)
    if (any(a(2:10:2) /= 6) .or. any(a(12:n:2) /= 1)) error stop 5
    if (separate .and. any(a(11:n:2) /= 0)) error stop 6
  end subroutine

  subroutine use_own_memory()
    integer, target :: a(n), b(n)
    type(c_ptr) :: first, second
    integer :: i
    a = [(i, i=1, n)]
    first = acc_malloc(4*n)
    second = acc_malloc(4*n)
    call acc_memcpy_to_device(first, a, 4*n)
    if (separate) then
      call acc_map_data(b, first, 4*n)
      if (.not. c_associated(acc_deviceptr(b), first)) error stop 7
      if (.not. c_associated(acc_hostptr(first), c_loc(b))) error stop 8
      call add_one(b)
      call acc_unmap_data(b)
      if (c_associated(acc_deviceptr(b))) error stop 9
    end if
    call acc_memcpy_device(second, first, 4*n)
    call acc_memcpy_from_device(b, second, 4*n)
    call acc_free(first)
    call acc_free(second)
    if (any(b /= a + merge(1, 0, separate))) error stop 10
  end subroutine

  ! The component is mapped before its parent, so nothing attaches it unasked.
  subroutine attach_by_hand()
    type :: field
      integer :: step
      integer, allocatable :: values(:)
    end type
    type(field) :: f
    integer :: i
    f%step = 3
    allocate (f%values(n), source=1)
    call acc_copyin(f%values)
    !$acc enter data copyin(f)
    call acc_attach(f%values)
    !$acc parallel loop present(f)
    do i = 1, n
      f%values(i) = f%values(i) + f%step
    end do
    call acc_detach(f%values)
    !$acc exit data copyout(f)
    call acc_copyout(f%values)
    if (any(f%values /= 4)) error stop 11
  end subroutine
end program

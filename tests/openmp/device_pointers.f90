! flags: -fopenmp
! A `c_ptr` in a clause stands for its value, and a box of an array goes between devices.
program device_pointers
  use, intrinsic :: iso_c_binding
  use omp_lib
  implicit none
  integer, target :: a(6), box(4, 3, 2), part(2, 2, 2)
  integer, pointer :: view(:)
  type(c_ptr) :: pointer
  integer :: i, device, host

  a = 1; pointer = c_loc(a); device = omp_get_default_device(); host = omp_get_initial_device()
  !$omp target data map(tofrom: a)
  !$omp target data use_device_ptr(pointer)
  if (.not. c_associated(pointer, omp_get_mapped_ptr(c_loc(a), device))) error stop 1
  !$omp target is_device_ptr(pointer) private(view)
  call c_f_pointer(pointer, view, [6])
  view = view + 1
  !$omp end target
  !$omp end target data
  if (.not. c_associated(pointer, c_loc(a))) error stop 2
  !$omp target data use_device_ptr(pointer) if(device < 0)
  if (.not. c_associated(pointer, c_loc(a))) error stop 3
  !$omp end target data
  !$omp end target data
  if (any(a /= 2)) error stop 4

  box = reshape([(i, i = 1, 24)], shape(box)); part = 0
  !$omp target data map(to: box)
  i = omp_target_memcpy_rect(c_loc(part), omp_get_mapped_ptr(c_loc(box), device), 4_c_size_t, 3, &
    [integer(c_size_t) :: 2, 1, 2], [integer(c_size_t) :: 0, 1, 0], [integer(c_size_t) :: 0, 2, 1], &
    [integer(c_size_t) :: 2, 2, 2], [integer(c_size_t) :: 2, 3, 4], host, device)
  !$omp end target data
  if (i /= 0 .or. any(part(:, 2, :) /= box(2:3, 3, :)) .or. any(part(:, 1, :) /= 0)) error stop 5

  pointer = omp_target_alloc(24_c_size_t, device)
  do i = 1, 2
    if (omp_target_associate_ptr(c_loc(a), pointer, 24_c_size_t, 0_c_size_t, device) /= 0) error stop 6
  end do
  if (omp_target_disassociate_ptr(c_loc(a), device) /= 0 .or. omp_get_device_num() /= host) error stop 7
  call omp_target_free(pointer, device)
  print '(a)', 'ok'
end program

! A pointer that a region might write through leads to memory that has since gone to other data.
program dangling_is_not_copied_back
  use, intrinsic :: iso_c_binding
  implicit none
  interface
    type(c_ptr) function mmap(address, bytes, access, flags, file, offset) bind(c)
      import
      type(c_ptr), value :: address
      integer(c_size_t), value :: bytes, offset
      integer(c_int), value :: access, flags, file
    end function
  end interface
  integer(c_int), parameter :: only_read = 1, private_and_anonymous = 34
  type model
    real, pointer :: gone(:), kept(:)
  end type
  type(model) :: x
  logical :: has_both
  integer :: i
  call c_f_pointer(mmap(c_null_ptr, 40000_c_size_t, only_read, private_and_anonymous, -1, 0_c_size_t), x%gone, [10000])
  allocate(x%kept(10000), source=0.0)
  has_both = command_argument_count() > 0
  !$acc parallel loop
  do i = 1, 10000
    if (has_both) x%gone(i) = 1
    if (i == 10000) x%kept(i) = 2
  end do
  if (sum(x%kept) /= 2) error stop
  print '(a)', 'ok'
end program

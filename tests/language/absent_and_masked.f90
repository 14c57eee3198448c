! What is absent is not used, and what a mask leaves out is not computed.
program absent_and_masked
  use iso_c_binding
  implicit none
  integer :: grid(2, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3]), share(3) = -1, none, far, i
  integer, allocatable :: no_number, no_numbers(:)
  integer, pointer :: nowhere => null()
  logical, allocatable :: no_mask(:, :)
  real :: a(3), b(3)
  character(2) :: words(3) = ''
  type(c_ptr) :: address

  call measure(grid, grid, 6)
  call measure(grid, grid, 3, 2)
  if (size(grid, no_number) /= 6 .or. sum(grid, mask=no_mask) /= 21) error stop 'unallocated'
  if (max(1, 2, nowhere) /= 2 .or. any(min(grid(:, 3), 5, no_numbers) /= 5)) error stop 'max'
  if (any(reshape(grid, [2, 3], order=no_numbers) /= grid)) error stop 'reshape'

  address = transfer(8_c_intptr_t, address)
  if (.not. points(address) .or. points(address, c_null_ptr) .or. cmplx(1, nowhere) /= 1) error stop 'rewritten'

  none = command_argument_count()
  far = 2**30
  where (share > 0) share = 600/none
  where (share > 0) share = share + mod(share(1), none) + share(1)/none
  where (share > 0) share = nowhere + grid(far, far) + part(600, none)
  where (share > 0) share = share(share/none) + len_trim(words(far))
  where (share < 0)
    share = share*2 + share(1)
  elsewhere (share > 1/none)
    share = first(share)/none
  end where
  if (any(share /= -3)) error stop 'where'

  forall (i = 1:3) a(i) = i
  do concurrent (i = 1:3)
    b(i) = 2*a(i)
  end do
  if (any(b /= [2, 4, 6])) error stop 'like headers'
  print '(a)', 'ok'
contains
  subroutine measure(known, any_rank, expected, dim)
    integer, intent(in) :: known(:, :), any_rank(..), expected
    integer, intent(in), optional :: dim
    if (size(known, dim) /= expected .or. size(any_rank, dim) /= expected) error stop 'size'
    if (size(known + 1, dim, 8) /= expected) error stop 'size of an expression'
  end subroutine

  logical function points(first, second)
    type(c_ptr), intent(in) :: first
    type(c_ptr), intent(in), optional :: second
    points = c_associated(first, second)
  end function

  elemental integer function part(total, members)
    integer, intent(in) :: total, members
    part = total/members
  end function

  integer function first(values)
    integer, intent(in) :: values(:)
    first = values(1)
  end function
end program

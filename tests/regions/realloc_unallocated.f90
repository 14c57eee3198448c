! Assignment to an unallocated array in a serial region: allocate, or stop with an error.
! a GPU stops: a compute region cannot reallocate it
program p
  implicit none
  integer, allocatable :: a(:)
  integer :: b(6)
  b = [1, 2, 3, 4, 5, 6]
  !$acc serial
  a = b
  !$acc end serial
  if (.not. allocated(a)) error stop 'not allocated'
  print '(a)', 'ok'
end

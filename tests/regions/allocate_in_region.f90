! An array that a serial region allocates is still allocated after it.
! a GPU stops: cannot last on a device with its own memory
program p
  implicit none
  integer, allocatable :: a(:)
  !$acc serial
  allocate(a(5))
  a = 3
  !$acc end serial
  if (.not. allocated(a)) error stop 'not allocated'
  if (any(a /= 3)) error stop
  print '(a)', 'ok'
end

! Assignment to an allocatable of another shape in a serial region: reallocate, or stop with an error.
! a GPU stops: a compute region cannot reallocate it
program p
  implicit none
  integer, allocatable :: a(:)
  integer :: b(6)
  b = [1, 2, 3, 4, 5, 6]
  allocate(a(3))
  !$acc serial
  a = b
  !$acc end serial
  if (size(a) /= 6) then; print *, size(a), a; error stop; end if
  print '(a)', 'ok'
end

! A kernels region writes a scalar through a pointer, and then reads it by its own name.
program p
  implicit none
  integer, target :: s
  integer, pointer :: q
  integer :: a(1)
  s = 7
  q => s
  !$acc kernels
  q = 17
  a(1) = s
  !$acc end kernels
  if (a(1) /= 17) then; print *, a; error stop; end if
  print '(a)', 'ok'
end

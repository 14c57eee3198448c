! Two pointers that a kernels region swaps are still swapped after it.
program p
  implicit none
  integer, target :: a(100), b(100)
  integer, pointer :: old(:), new(:), t(:)
  integer :: step
  a = 0; b = 0; old => a; new => b
  !$acc kernels
  do step = 1, 3
    new = old + 1
    t => old; old => new; new => t
  end do
  !$acc end kernels
  if (any(old /= 3)) then; print *, old(:4); error stop; end if
  print '(a)', 'ok'
end

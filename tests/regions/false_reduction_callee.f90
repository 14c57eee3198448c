! s = s + f(i) is no reduction when f reads s.
subroutine work(n, s)
  implicit none
  integer :: n, s, i
  !$acc kernels
  do i = 1, n
    s = s + room()
  end do
  !$acc end kernels
contains
  integer function room()
    room = merge(1, 0, s < 10)
  end function
end
program p
  integer :: s
  s = 0
  call work(100000, s)
  if (s /= 10) then; print *, s; error stop; end if
  print '(a)', 'ok'
end

! A kernels loop sets a module scalar, and a function of the same file reads it.
module state
  implicit none
  integer :: t = -1
  !$acc declare copyin(t)
contains
  integer function twice()
    !$acc routine seq
    twice = 2 * t
  end function
end module
program p
  use state
  implicit none
  integer :: i, b(100)
  !$acc kernels
  do i = 1, 100
    t = i
    b(i) = twice()
  end do
  !$acc end kernels
  if (any(b /= [(2 * i, i = 1, 100)])) then; print *, b(:4); error stop; end if
  print '(a)', 'ok'
end

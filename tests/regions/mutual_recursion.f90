! Two recursive pure functions, one of which reads the array that the second kernels loop writes.
module m
  implicit none
  integer, parameter :: n = 100000
  integer :: a(0:n)
  !$acc declare create(a)
contains
  pure recursive integer function f(i, d) result(r)
    !$acc routine seq
    integer, value :: i, d
    if (d > 0) then
      r = g(i, d - 1)
    else
      r = a(i)
    end if
  end function
  pure recursive integer function g(i, d) result(r)
    !$acc routine seq
    integer, value :: i, d
    r = f(i, d)
  end function
  subroutine work(b)
    integer :: b(n), i
    !$acc kernels
    a = 0
    do i = 1, n
      b(i) = f(i, 1)
    end do
    do i = 1, n
      a(i) = g(i - 1, 1) + 1
    end do
    !$acc end kernels
    !$acc update self(a)
  end subroutine
end module
program p
  use m
  integer :: b(n)
  call work(b)
  if (a(n) /= n) then; print *, a(n); error stop; end if
  print '(a)', 'ok'
end

! An argument of a statement function is evaluated once in device code too, and a reduction through one is still found.
module counting
  implicit none
contains
  integer function bump(counter)
    !$acc routine seq
    integer, intent(inout) :: counter
    counter = counter + 1
    bump = counter
  end function
end module

program statement_function_arguments
  use counting
  implicit none
  integer :: squares(100), counters(100), i, k, total, square
  square(k) = k*k

  counters = 2
  total = 0
  !$acc parallel loop copy(counters) copyout(squares) reduction(+:total)
  do i = 1, 100
    squares(i) = square(bump(counters(i)))
    total = total + square(bump(counters(i)))
  end do
  if (any(squares /= 9) .or. any(counters /= 4) .or. total /= 1600) error stop 'parallel'

  total = 0
  !$acc kernels loop independent
  do i = 1, 100
    total = total + square(bump(counters(i)))
  end do
  if (any(counters /= 5) .or. total /= 2500) error stop 'kernels'
  print '(a)', 'ok'
end program

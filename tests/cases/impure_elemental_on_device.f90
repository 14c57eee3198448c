! Device code too calls an impure elemental function once for each element, in array element order.
module counting
  implicit none
  integer :: calls = 0
  !$acc declare copyin(calls)
contains
  impure elemental integer function ticket(unused)
    !$acc routine seq
    integer, intent(in) :: unused
    calls = calls + 1
    ticket = calls
  end function

  subroutine draw(numbers)
    !$acc routine seq
    integer, intent(inout) :: numbers(:)
    numbers = sum(spread(ticket(numbers), 2, 2), 2)
  end subroutine
end module

program impure_elemental_on_device
  use counting
  implicit none
  integer, parameter :: n = 300
  integer :: a(n) = 0, b(n), c(n) = 0, i
  !$acc serial copy(a)
  a = cshift(ticket(a), 1)
  !$acc end serial
  !$acc kernels copyin(a) copyout(b)
  b = ticket(a)
  !$acc end kernels
  !$acc serial copy(c)
  call draw(c)
  !$acc end serial
  if (any(a /= [(i, i = 2, n), 1])) error stop 'serial'
  if (any(b /= [(n + i, i = 1, n)])) error stop 'kernels'
  if (any(c /= [(2*(2*n + i), i = 1, n)])) error stop 'routine'
  print '(a)', 'ok'
end program

! An impure elemental function is called once for each element that is wanted, in array element order.
program impure_elemental_functions
  implicit none
  integer :: calls = 0, x(3) = [5, 6, 7], y(3), z(3), grid(2, 2) = 0
  character(2) :: s(3) = ['ab', 'cd', 'ef']
  character(3) :: r(3) = ['abc', 'def', 'ghi']
  character(:), allocatable :: grown(:)

  grown = tagged(s)
  call expect(3, all(grown == ['ab1', 'cd2', 'ef3']) .and. len(grown) == 3, 'an allocatable')
  grown = [tagged(s)//'!']
  call expect(3, all(grown == ['ab1!', 'cd2!', 'ef3!']), 'a constructor')
  grown = padded(s, ticket(x))
  call expect(3, all(grown == ['ab1', 'cd2', 'ef3']), 'inside a pure function')
  grown = tagged(s(:0))
  call expect(0, size(grown) == 0, 'no elements')
  y = sum(spread(ticket(x), 2, 4), 2)
  call expect(3, all(y == [4, 8, 12]), 'spread')
  y = cshift(ticket(x), 1)
  call expect(3, all(y == [2, 3, 1]), 'cshift')
  grid = transpose(ticket(grid))
  call expect(4, all(grid == reshape([1, 3, 2, 4], [2, 2])), 'transpose')

  where (x > 5) r = tagged(r(3:1:-1)(2:3))
  call expect(2, all(r == ['abc', 'ef1', 'bc2']), 'under a mask')
  where (x > 5) y = x(ticket(x))
  call expect(2, all(y(2:) == [5, 6]), 'a subscript under a mask')
  where (ticket(x) == 2)
    y = 1
    z = 2
  elsewhere (ticket(x) == 5)
    y = 3
    z = 4
  elsewhere
    y = 5
    z = 6
  end where
  call expect(5, all(y == [5, 1, 3]) .and. all(z == [6, 2, 4]), 'in masks')
  print '(a)', 'ok'
contains
  impure elemental integer function ticket(unused)
    integer, intent(in) :: unused
    calls = calls + 1
    ticket = calls
  end function

  elemental function padded(text, digit)
    character(*), intent(in) :: text
    integer, intent(in) :: digit
    character(len(text) + 1) :: padded
    padded = text//achar(iachar('0') + digit)
  end function

  impure elemental function tagged(text)
    character(*), intent(in) :: text
    character(len(text) + 1) :: tagged
    tagged = padded(text, ticket(0))
  end function

  include 'expect_calls.inc'
end program

! A function is called once where the source names it once, even if the statement needs its result several times.
program functions_are_called_once
  use, intrinsic :: iso_c_binding
  implicit none
  integer :: calls = 0, k, square, fourth, bits(3), codes(2)
  integer, target :: cells(2)
  integer, allocatable :: held(:)
  character(3) :: words(3) = ['abc', 'def', 'ghi'], word
  character(2) :: ends
  character(6) :: twice
  square(k) = k*k
  fourth(k) = square(k)*square(k + 0)
  ends(word) = word(1:1)//word(3:3)
  twice(word) = word//word

  k = square(next() + 2)
  call expect(1, k == 9, 'a statement function')
  k = fourth(next() + 1)
  call expect(1, k == 16, 'nested statement functions')
  bits = [(square(next()), k = 1, 3)]
  call expect(3, all(bits == [1, 4, 9]), 'a statement function in an implied do')
  word = ends(words(next()))
  call expect(1, word == 'ac', 'substrings of an argument')
  k = index(twice(repeat(achar(iachar('0') + next()), 3)), '1', back=.true.)
  call expect(1, k == 6, 'a computed string')

  k = merge(1, 0, c_associated(address(next()), c_loc(cells(1))))
  call expect(1, k == 1, 'c_associated')
  bits = [16, 32, 64]
  call mvbits(7, 0, 2, bits(next()), 1)
  call expect(1, all(bits == [22, 32, 64]), 'the target of mvbits')
  call mvbits(7, 0, next(), bits(2:), 0)
  call expect(1, all(bits == [22, 33, 65]), 'the length of mvbits')
  call mvbits(0, 0, 1, bits(:2), [next(), 0])
  call expect(1, all(bits == [20, 32, 65]), 'the position of mvbits')

  where ([.false., .true., .true.]) words(:)(next():) = words(3:1:-1)
  call expect(1, all(words == ['abc', 'def', 'abc']), 'a masked substring')
  codes = 0
  deallocate (held, stat=codes(next()))
  call expect(1, codes(1) /= 0 .and. codes(2) == 0, 'a failed deallocate')
  codes = 0
  allocate (held(1))
  allocate (held(1), stat=codes(next()))
  call expect(1, codes(1) /= 0 .and. codes(2) == 0, 'a failed allocate')
  codes = 0
  call random_seed(size=codes(next()))
  call expect(1, codes(1) > 0 .and. codes(2) == 0, 'random_seed')
  open (newunit=codes(next()), status='scratch', sign='plus')
  inquire (codes(1), sign=word)
  call expect(1, word == 'PLU', 'newunit')
  print '(a)', 'ok'
contains
  integer function next()
    calls = calls + 1
    next = calls
  end function

  type(c_ptr) function address(cell)
    integer, intent(in) :: cell
    address = c_loc(cells(cell))
  end function

  include 'expect_calls.inc'
end program

! Lengths that are fixed, assumed, computed and deferred.
program strings
  implicit none
  character(8) :: word
  character(:), allocatable :: text, words(:)
  character(3) :: codes(3)
  character(5), allocatable :: fives(:)
  integer :: i

  word = 'abcdefghij'
  word(2:) = word(:5)
  if (word /= 'aabcde' .or. len_trim(word) /= 6) error stop 'cutting, padding and overlap'
  if (index(word, 'a', back=.true.) /= 2 .or. scan(word, 'dc') /= 4 .or. verify(word, 'ab') /= 4) error stop 'searches'
  if (adjustr(word) /= '  aabcde' .or. .not. llt(word(:2), 'ab')) error stop 'adjusting and ordering'

  text = ''
  do i = 1, 3
    text = achar(iachar('0') + i)//text//text
  end do
  if (text /= '3211211' .or. len(text) /= 7) error stop 'a string that grows from itself'
  text = text(3:4)
  text(:) = 'xyz'
  if (text /= 'xy' .or. len(text(2:1)) /= 0) error stop 'only a whole variable is reallocated'

  words = [character(len(text) + 1) :: 'b', 'cccc', text]
  words = words//'!'
  if (len(words) /= 4 .or. words(2) /= 'ccc!' .or. maxval(words) /= 'xy !') error stop 'an array of deferred length'
  codes = doubled(words(:)(1:1))
  if (any(codes /= ['bb', 'cc', 'xx']) .or. findloc(codes, 'cc', 1) /= 2) error stop 'substrings of each element'
  if (joined(codes) /= 'bb cc xx' .or. len(joined(words(:2))) /= 8) error stop 'a result whose length is computed'
  if (any(transfer(word(:2), ['x']) /= 'a')) error stop 'transfer'

  i = 2
  call allocate_two(fives)
  if (any(fives /= ['ab   ', 'cd   '])) error stop 'an allocatable whose length is assumed or computed'

  select case (trim(word))
  case ('a':'ab')
  case default
    error stop 'a range of strings'
  end select
  print '(a)', 'ok'
contains
  elemental character(2) function doubled(letter)
    character, intent(in) :: letter
    doubled = repeat(letter, 2)
  end function

  subroutine allocate_two(strings)
    character(*), allocatable, intent(out) :: strings(:)
    character(i), allocatable :: cut
    i = 0
    cut = 'cdef'
    allocate (strings(2))
    strings(1) = 'ab'
    strings(2) = cut
  end subroutine

  function joined(parts)
    character(*), intent(in) :: parts(:)
    character(size(parts)*len(parts)) :: joined
    write (joined, '(*(a))') parts
  end function
end program

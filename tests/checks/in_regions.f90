! devices: multicore emu
program in_regions
  implicit none
  real :: a(100), b(0:99)
  character(9) :: word
  integer :: which, i

  call get_command_argument(1, word)
  read (word, *) which
  b = 1
  !$acc parallel loop
  do i = 1, 100
    a(i) = b(i - merge(0, 1, which == 1)) ! <- subscript 100 of dimension 1 of `b` is above its upper bound 99
    if (which == 2 .and. i == 40) a(i) = shiftl(1, i) ! <- `i` is 40
  end do
  if (all(a == 1)) print '(a)', 'ok'
end program

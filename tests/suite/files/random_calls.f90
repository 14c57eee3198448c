! Makes random calls on three units and three files, many of which fail, and prints each one's status.
program random_calls
  implicit none
  character(*), parameter :: names(4) = [character(9) :: 'a', 'b', 'c', 'no/folder']
  character(*), parameter :: statuses(6) = [character(7) :: 'old', 'new', 'replace', 'unknown', 'unknown', 'bad']
  character(*), parameter :: actions(4) = [character(9) :: 'read', 'write', 'readwrite', 'readwrite']
  character(*), parameter :: positions(4) = [character(6) :: 'asis', 'rewind', 'append', 'bad']
  character(*), parameter :: forms(2) = [character(11) :: 'formatted', 'unformatted']
  character(*), parameter :: fates(3) = [character(6) :: 'keep', 'delete', 'bad']
  character(200) :: message
  character(12) :: word
  integer(8) :: state
  integer :: step, unit, status, choices(6), numbers(6, 4), i
  logical :: opened

  call get_command_argument(1, word)
  read (word, *) state
  do step = 1, 80
    do i = 1, size(choices)
      state = mod(state*48271 + 11, 2147483647_8)
      choices(i) = int(state/64)
    end do
    numbers = reshape([(step*100 + i, i = 1, 24)], shape(numbers))
    unit = 9 + pick(1, 3)
    message = ''
    select case (pick(2, 20))
    case (1:3)
      open (unit, file=names(pick(3, 4)), status=statuses(pick(4, 6)), form=forms(pick(5, 2)), &
            position=positions(pick(6, 4)), iostat=status, iomsg=message)
    case (4)
      open (unit, file=names(pick(3, 4)), status=statuses(pick(4, 6)), action=actions(pick(5, 4)), iostat=status, iomsg=message)
    case (5)
      open (unit, file=names(pick(3, 4)), status=statuses(pick(4, 6)), access='direct', recl=16*pick(5, 3) - 16, &
            iostat=status, iomsg=message)
    case (6)
      open (unit, file=names(pick(3, 4)), status=statuses(pick(4, 6)), access='stream', iostat=status, iomsg=message)
    case (7, 8)
      write (unit, *, iostat=status, iomsg=message) step, step/7., 'text', numbers(::2, :pick(3, 4))
    case (9)
      write (unit, '(3i5)', iostat=status, iomsg=message) numbers(pick(3, 6), :)
    case (10)
      write (unit, '(i4)', advance='no', iostat=status, iomsg=message) step
      ! gfortran crashes if the unit goes to another file in the middle of a record.
      close (unit)
    case (11, 12)
      write (unit, iostat=status, iomsg=message) step, numbers(2:pick(3, 6), ::2)
    case (13)
      write (unit, rec=pick(3, 4) - 1, iostat=status, iomsg=message) numbers(:pick(4, 6), 1)
    case (14, 15)
      rewind (unit, iostat=status, iomsg=message)
    case (16)
      close (unit, status=fates(pick(3, 3)), iostat=status, iomsg=message)
    case (17)
      close (unit, iostat=status, iomsg=message)
    case (18)
      read (unit, '(a)', iostat=status, iomsg=message) word
      if (status == 0) print '(z24)', word
    case (19)
      flush (unit, iostat=status, iomsg=message)
    case (20)
      inquire (unit, opened=opened, form=word, iostat=status, iomsg=message)
      print *, opened, word
    end select
    print '(3(i0, 1x), a)', step, pick(2, 20), status, trim(message)
  end do
contains
  integer function pick(which, count)
    integer, intent(in) :: which, count
    pick = 1 + mod(choices(which), count)
  end function
end program

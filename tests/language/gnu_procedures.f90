! flags: -fdefault-integer-8
program gnu_procedures
  implicit none
  intrinsic :: dtime
  integer :: file(13), other(13), clock(9), status
  integer(2) :: small
  integer(8) :: position
  real(4) :: times(2), total
  character :: letter
  character(40) :: text
  logical, volatile :: handled = .false.

  open (10, file='first', access='stream')
  write (10) 'abcdef'
  call fseek(10, 2, 0, status)
  call fgetc(10, letter, small)
  call ftell(10, position)
  if (letter /= 'c' .or. small /= 0 .or. position /= 3 .or. fputc(10, 'X') /= 0 .or. isatty(10)) error stop 1
  flush (10)
  call link('first', 'second')
  call chmod('first', 'a=r,u+w', status)
  if (status /= 0 .or. symlnk('first', 'pointer') /= 0 .or. stat('pointer', file) /= 0) error stop 2
  if (file(3) /= int(o'100644') .or. file(4) /= 2 .or. file(5) /= getuid() .or. file(8) /= 6) error stop 3
  call fstat(10, other)
  if (other(2) /= file(2) .or. lstat('pointer', other) /= 0) error stop 4
  if (other(2) == file(2) .or. abs(file(10) - time8()) > 600) error stop 5
  if (unlink('absent') /= 2) error stop 6
  call gerror(text)
  if (ierrno() /= 2 .or. text(:7) /= 'No such') error stop 7

  call gmtime(86400*365 + 3723, clock)
  if (any(clock /= [3, 2, 1, 1, 0, 71, 5, 0, 0])) error stop 8
  if (len(fdate()) /= 24 .or. index(ctime(86400*400), '1971') /= 21) error stop 9
  call dtime(times, total)
  if (total < 0 .or. dtime(times) > 9 .or. etime(times) < total .or. secnds(secnds(0.0)) > 600) error stop 10

  call signal(10, on_signal)
  call signal(12, 1)
  call kill(getpid(), 12)
  if (kill(getpid(), 10) /= 0) error stop 11
  if (.not. handled) error stop 12
  print '(a)', 'ok'
contains
  subroutine on_signal()
    handled = .true.
  end subroutine
end program

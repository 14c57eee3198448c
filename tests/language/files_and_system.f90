! Files of each access, commands, and random numbers.
program files_and_system
  use omp_lib
  implicit none
  integer :: first, second, status, launch, size, values(4), i
  integer, allocatable :: seed(:)
  character(20) :: line, word
  real :: draws(3), again(3)
  real(8) :: many(10000), started
  logical :: exists
  namelist /words/ word

  started = omp_get_wtime()
  open (10, status='scratch')
  open (10, file='lines.txt', action='write')
  write (10, '(i0)') 1, 2
  open (10, file='lines.txt', status='unknown')
  write (10, '(i0)') 3
  call execute_command_line('test $(wc -l < lines.txt) = 3 && exit 2', exitstat=status, cmdstat=launch)
  if (status /= 2 .or. launch /= 0) error stop 'a command sees what was written, and may fail'
  open (newunit=first, file='new.txt', status='replace')
  write (first, '(i0)') 1
  call execute_command_line('test -s new.txt', exitstat=status)
  close (first, status='delete')
  if (status /= 0) error stop 'a command sees what was written to a new unit'
  call execute_command_line('exit 127', cmdstat=launch, cmdmsg=line)
  if (launch <= 0 .or. line == '') error stop 'a command that cannot start'
  close (10)
  if (system('exit 3') == 0 .or. rename('lines.txt', 'three.txt') /= 0 .or. access('three.txt', 'r') /= 0) &
    error stop 'the function forms'

  open (newunit=first, file='three.txt', action='read')
  open (newunit=second, file='three.txt', action='read')
  read (first, *) values(:2)
  read (second, *, iostat=status) (values(i), i = 1, 4)
  read (first, *) values(4)
  if (.not. is_iostat_end(status) .or. any(values /= [1, 2, 3, 3])) error stop 'two units on one file'
  close (second)
  close (first, status='delete')
  inquire (file='three.txt', exist=exists)
  if (exists) error stop 'deleting'

  inquire (iolength=size) values(:2)
  open (11, file='records', access='direct', recl=size, status='replace')
  write (11, rec=2) 30, 40
  write (11, rec=1) 10, 20
  close (11)
  open (11, file='records', access='stream')
  read (11, pos=5) values(:3)
  inquire (11, pos=i)
  close (11, status='delete')
  if (any(values(:3) /= [20, 30, 40]) .or. i /= 17) error stop 'direct and stream access'

  word = 'bare'
  open (12, status='scratch', delim='none', sign='suppress')
  inquire (12, sign=line(:8), round=line(9:))
  if (line /= 'SUPPRESSPROCESSOR_DE') error stop 'modes that are chosen and not'
  write (12, words)
  rewind (12)
  read (12, *)
  read (12, '(a)', advance='no', size=size) line
  if (line /= ' WORD=bare' .or. size /= 20) error stop 'a chosen delimiter is kept'

  call random_seed(size=size)
  seed = [(0, i = 1, size)]
  call random_seed(put=seed)
  call random_number(many)
  if (abs(sum(many)/10000 - 0.5) > 0.02 .or. minval(many) < 0 .or. maxval(many) >= 1) error stop 'uniform numbers'
  call random_seed(get=seed)
  call random_number(draws)
  call random_seed(put=seed)
  call random_number(again)
  if (any(draws /= again)) error stop 'a seed resumes the sequence'
  seed(size) = 1
  call random_seed(put=seed)
  call random_number(again)
  if (any(draws == again)) error stop 'all of the seed counts'
  call random_init(.false., .false.)
  call random_number(draws)
  call random_init(.false., .false.)
  call random_number(again)
  if (all(draws == again)) error stop 'a seed that is not repeatable'
  if (omp_get_wtime() <= started .or. omp_get_max_threads() /= 1) error stop 'the clock of omp_lib'
  print '(a)', 'ok'
end program

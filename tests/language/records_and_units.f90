! Where a library of input and output could lose data, or take bad data in silence.
program records_and_units
  implicit none
  type :: base
    integer :: id = 0
  end type
  type, extends(base) :: site
    character(4) :: name = ''
  end type

  call new_files_follow_the_umask
  call files_are_known_by_any_path
  call a_unit_changes_files
  call long_lines_stay_whole
  call namelist_input_is_strict
  call namelist_members_of_any_layout
  call decimal_commas
  call sizes_of_input
  call unit_numbers
  call sections
  call wide_strings
  call asynchronous_transfers
  print '(a)', 'ok'
contains
  subroutine new_files_follow_the_umask
    integer :: status
    open (10, file='mode.tmp', status='replace')
    close (10)
    call execute_command_line(': > mode2.tmp; test $(stat -c %a mode.tmp) = $(stat -c %a mode2.tmp)', exitstat=status)
    if (status /= 0) error stop 1
  end subroutine

  subroutine files_are_known_by_any_path
    character(200) :: message
    integer :: unit, status
    open (44, file='ledger.tmp', status='replace')
    inquire (file='./ledger.tmp', number=unit)
    close (44, status='delete')
    if (unit /= 44) error stop 2
    open (newunit=unit, file='ledger.tmp', status='old', iostat=status, iomsg=message)
    if (status /= 2 .or. index(message, 'ledger.tmp') == 0) error stop 3
  end subroutine

  subroutine a_unit_changes_files
    character(8) :: line
    integer :: status
    open (10, file='first.tmp', status='replace')
    write (10, '(a)', advance='no') 'open'
    open (10, file='no/such.tmp', iostat=status)
    if (status == 0) error stop 23
    open (10, file='first.tmp')
    read (10, '(a)') line
    close (10, status='delete')
    if (line /= 'open') error stop 24
    ! Standard output may be a pipe.
    rewind (6, iostat=status)
  end subroutine

  subroutine long_lines_stay_whole
    character(200) :: line
    open (10, status='scratch')
    write (10, *) repeat('x', 100), 1.5d0
    rewind (10)
    read (10, '(a)') line
    close (10)
    if (line /= ' '//repeat('x', 100)//'   1.5000000000000000') error stop 4
  end subroutine

  subroutine namelist_input_is_strict
    character(20) :: lines(4) = [character(20) :: '&run', 'steps=250! how many', 'dt=0.5! how long', '/']
    integer :: steps, status
    real :: dt
    namelist /run/ steps, dt
    open (10, status='scratch')
    write (10, '(a)') lines
    rewind (10)
    read (10, run)
    close (10)
    if (steps /= 250 .or. dt /= 0.5) error stop 5
    lines(2) = 'steps = 2.75'
    read (lines, run, iostat=status)
    if (status == 0) error stop 6
  end subroutine

  subroutine namelist_members_of_any_layout
    character(*), parameter :: accented = 'caf'//char(195)//char(169)
    integer, target :: all(6)
    integer, pointer :: odd(:)
    type(site) :: one, many(2)
    character(6) :: word, after
    real :: first, second
    equivalence (first, second)
    namelist /mixed/ odd, one, many, word, after, first, second
    all = 0
    odd => all(::2)
    first = 0
    after = 'kept'
    open (10, status='scratch', encoding='utf-8')
    write (10, '(a)') '&mixed odd=1,,3 one%base%id=4 one%name="x" many(2)%id=5 many(1)=6,"y" first=7 word="'//accented//'" /'
    rewind (10)
    read (10, mixed)
    rewind (10)
    write (10, mixed)
    rewind (10)
    word = ''
    many = site()
    read (10, mixed)
    close (10)
    if (any(all /= [1, 0, 0, 0, 3, 0]) .or. one%id /= 4 .or. one%name /= 'x' .or. second /= 7) error stop 7
    if (any(many%id /= [6, 5]) .or. many(1)%name /= 'y' .or. word /= accented .or. after /= 'kept') error stop 8
  end subroutine

  subroutine decimal_commas
    character(8) :: line = ' ,5;;,25'
    real :: a(3), b
    namelist /halves/ a, b
    open (10, status='scratch', decimal='comma')
    write (10, '(a)') ' ,5 ,25', '', ' ,125', '; 2*3, /', '&halves b=1/', ' &halves A=', ' ,5 ,25; B=', ' ,75/', '&halves b=2/'
    rewind (10)
    read (10, *) a
    if (any(a /= [.5, .25, .125])) error stop 25
    read (10, *) a, b
    if (any(a /= [.5, 3., 3.])) error stop 26
    read (10, halves)
    read (10, halves)
    if (any(a /= [.5, .25, 3.]) .or. b /= .75) error stop 27
    read (10, halves)
    close (10)
    a = 1
    read (line, *, decimal='comma') a
    if (any(a /= [.5, 1., .25]) .or. b /= 2) error stop 28
  end subroutine

  subroutine sizes_of_input
    character(8) :: line = '12345'
    integer :: sizes(3), number
    open (10, status='scratch')
    write (10, '(a)') '123', '4'
    rewind (10)
    read (10, '(i2)', size=sizes(1)) number
    read (10, '(i5)', size=sizes(2)) number
    close (10)
    read (line, '(i3)', size=sizes(3)) number
    if (any(sizes /= [2, 1, 3]) .or. number /= 123) error stop 29
    open (10, status='scratch')
    write (10, '(a)') '12abcdefg'
    rewind (10)
    read (10, '(i2, a10)') number, line(:5)
    close (10)
    if (line /= 'fg') error stop 30
  end subroutine

  subroutine unit_numbers
    character(8) :: line
    integer(8) :: wide = 2_8**32 + 31
    integer :: unit, status
    logical :: answer
    open (31, status='scratch')
    write (wide, '(a)', iostat=status) 'stray'
    inquire (wide, exist=answer)
    if (status <= 0 .or. answer) error stop 9
    rewind (31)
    read (31, '(a)', iostat=status) line
    if (status == 0) error stop 10
    close (31)

    open (newunit=unit, status='scratch')
    close (unit)
    write (line, '(i0)') unit
    inquire (unit, opened=answer, name=line)
    close (unit)
    call flush(unit)
    call flush()
    if (answer) error stop 11
    inquire (-1, opened=answer)
    if (answer) error stop 12
    write (line, '(i9)', err=10) 1_16
    error stop 13
10  continue
  end subroutine

  subroutine sections
    integer(2), allocatable :: a(:, :, :), b(:, :, :)
    character(5) :: lines(4)
    integer :: i
    a = reshape([(int(mod(i, 30011), 2), i = 1, 200*30*20)], [200, 30, 20])
    b = 0*a
    open (10, status='scratch', form='unformatted')
    write (10) a(2:199, ::2, :), a(200:1:-2, :, 2:), a(:3, :, :), a(:0, :, :)
    rewind (10)
    read (10) b(2:199, ::2, :), b(200:1:-2, :, 2:), b(:3, :, :)
    close (10)
    a(4:198:2, 2::2, 1) = 0
    a(200, :, 1) = 0
    a(5::2, 2::2, :) = 0
    if (any(a /= b)) error stop 14
    lines = '-----'
    write (lines(4:1:-2)(2:4), '(i3)') 1, 2
    if (any(lines /= ['-----', '-  2-', '-----', '-  1-'])) error stop 15
    lines(1) = '7,,9'
    b(:5, 1, 1) = 0
    b(3, 1, 1) = 8
    read (lines(1), *) b(:5:2, 1, 1)
    if (any(b(:5, 1, 1) /= [7, 0, 8, 0, 9])) error stop 16
  end subroutine

  subroutine wide_strings
    character(8, 4) :: text, again(2), lines(2)
    integer :: number
    namelist /wide/ text
    text = char(960, 4)//4_'='
    write (lines(1), '(a2, i3)') text, 314
    read (lines(1), '(a2, i3)') again(1), number
    if (lines(1) /= char(960, 4)//4_'=314' .or. again(1) /= text .or. number /= 314) error stop 17
    write (lines, '(2(f2.0), "a1", bn, (a1, a1))') (1., 2.), text, text, again(1)
    if (lines(1)(7:) /= text(:1)//text(:1) .or. lines(2) /= text(:1)) error stop 22
    write (lines, '(i0)') 1, 2
    if (lines(2) /= 4_'2') error stop 18
    open (10, status='scratch', encoding='utf-8')
    write (10, '(a)') text
    write (10, wide)
    rewind (10)
    text = 4_''
    read (10, '(a)') again(1)
    read (10, wide)
    close (10)
    if (text /= char(960, 4)//4_'=' .or. again(1) /= text) error stop 19
    open (10, status='scratch', form='unformatted', convert='swap')
    write (10) text
    rewind (10)
    again = 4_'next'
    read (10) again(1)
    close (10)
    if (again(1) /= text .or. again(2) /= 4_'next') error stop 20
  end subroutine

  subroutine asynchronous_transfers
    integer, asynchronous :: values(3)
    character(3) :: answer
    integer :: id
    logical :: pending
    open (10, status='scratch', form='unformatted', asynchronous='yes')
    values = [1, 2, 3]
    write (10, asynchronous='yes', id=id) 2*values
    write (10, asynchronous='yes') 3*values
    wait (10, id=id)
    rewind (10)
    read (10)
    read (10, asynchronous='yes') values
    wait (10)
    inquire (10, asynchronous=answer, pending=pending)
    close (10)
    if (any(values /= [3, 6, 9]) .or. answer /= 'YES' .or. pending) error stop 21
  end subroutine
end program

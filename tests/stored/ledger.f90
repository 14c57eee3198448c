! With an argument it writes a file of each kind. Then it reads them back, and shares two units with `partner`.
module entries
  implicit none
  type :: point
    integer :: id = 0
    real :: at(0:1) = 0
  end type
  type, extends(point) :: station
    character(6) :: name = ''
    logical :: manned = .false.
  end type
  type :: tally
    integer, allocatable :: counts(:)
  contains
    procedure :: write_text, read_text, write_bits, read_bits
    generic :: write(formatted) => write_text
    generic :: read(formatted) => read_text
    generic :: write(unformatted) => write_bits
    generic :: read(unformatted) => read_bits
  end type
contains
  subroutine write_text(this, unit, style, widths, status, message)
    class(tally), intent(in) :: this
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: style
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    if (style /= 'DTcounts' .or. any(widths /= [4, 5])) error stop 'the arguments of dt'
    write (unit, '(*(i4))', iostat=status, iomsg=message) size(this%counts), this%counts
  end subroutine

  subroutine read_text(this, unit, style, widths, status, message)
    class(tally), intent(inout) :: this
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: style
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    integer :: count
    read (unit, '(i4)') count
    allocate (this%counts(count))
    read (unit, '(*(i4))', iostat=status, iomsg=message) this%counts
  end subroutine

  subroutine write_bits(this, unit, status, message)
    class(tally), intent(in) :: this
    integer, intent(in) :: unit
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, iostat=status, iomsg=message) size(this%counts), this%counts
  end subroutine

  subroutine read_bits(this, unit, status, message)
    class(tally), intent(inout) :: this
    integer, intent(in) :: unit
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    integer :: count
    read (unit) count
    allocate (this%counts(count))
    read (unit, iostat=status, iomsg=message) this%counts
  end subroutine
end module

program ledger
  use entries
  implicit none
  character(*), parameter :: long = '"a"'//repeat(' b, c/ ! ', 20)
  real(8), parameter :: thirds(6) = [1d0, -2d0, 1d300, 1d-300, 0d0, 3d0]/3
  type(station) :: stations(2)
  type(tally) :: text, bits
  real(8) :: values(6)
  real(10) :: extended
  real(16) :: quad
  complex(8) :: waves(3)
  character(len(long)) :: title
  character(20) :: word, lines(2)
  logical :: flags(2), t
  integer :: unit, status, count, i
  namelist /state/ stations, values, flags, t, waves, title, quad

  if (command_argument_count() > 0) then
    stations = [station(1, [.5, 1.5], 'north', .true.), station(2, [-1., 2e9], 'it''s', .false.)]
    values = thirds
    flags = [.false., .true.]
    t = .true.
    waves = cmplx(thirds(:3), thirds(4:), 8)
    title = long
    quad = 1/3._16
    open (newunit=unit, file='namelist.txt', status='replace')
    write (unit, state)
    open (10, file='list.txt', status='replace', delim='quote')
    write (10, *) stations, values, flags, t, waves, title, quad
    write (10, '(dt"counts"(4, 5))') tally([7, 8])
    open (10, file='sequential.bin', status='replace', form='unformatted', convert='big_endian')
    write (10) stations, values, flags, t, waves, title, quad
    write (10)
    write (10) tally([4, 5, 6])
    open (10, file='direct.bin', status='replace', access='direct', recl=32)
    write (10, rec=3) values(::2)
    write (10, rec=1) 1/3._10
    open (10, file='direct.txt', status='replace', access='direct', form='formatted', recl=8)
    write (10, '(i3)', rec=2) 22
    write (10, '(i3)', rec=1) 11
    open (10, file='stream.bin', status='replace', access='stream')
    write (10) 'head', values(6:1:-1)
    close (10)
    close (unit)
  end if

  call clear
  open (10, file='namelist.txt', status='old', action='read')
  read (10, state)
  call check('namelist')
  open (10, file='list.txt', status='old')
  read (10, *) stations, values, flags, t, waves, title, quad
  call check('list')
  read (10, '(dt)') text
  open (10, file='sequential.bin', status='old', form='unformatted', convert='big_endian')
  read (10) stations, values, flags, t, waves, title, quad
  call check('sequential')
  read (10)
  read (10) bits
  if (any(text%counts /= [7, 8]) .or. any(bits%counts /= [4, 5, 6])) error stop 'subroutines'
  backspace (10)
  read (10) count
  read (10, iostat=status) count
  if (count /= 3 .or. .not. is_iostat_end(status)) error stop 'the end'
  open (10, file='direct.bin', status='old', access='direct', recl=32)
  read (10, rec=3) values(::2)
  read (10, rec=1) extended
  if (any(values(::2) /= thirds(::2)) .or. extended /= 1/3._10) error stop 'direct'
  open (10, file='direct.txt', status='old', access='direct', form='formatted', recl=8, round='up')
  read (10, '(i3)', rec=2) count
  inquire (10, round=word, nextrec=i)
  if (count /= 22 .or. word /= 'UP' .or. i /= 3) error stop 'formatted direct'
  open (10, file='stream.bin', status='old', access='stream')
  read (10, pos=5) values
  if (any(values /= thirds(6:1:-1))) error stop 'stream'

  open (11, file='stream.bin', status='new', iostat=status, iomsg=title)
  inquire (file='stream.bin', size=count)
  if (status == 0 .or. count /= 52) error stop 'an open that fails'
  write (lines, '(i0)') 5, 6
  read (lines, *) count, i
  inquire (iolength=status) stations
  if (count /= 5 .or. i /= 6 .or. status /= 44) error stop 'internal files and lengths'

  open (10, file='shared.txt', status='replace')
  do i = 1, 2
    write (10, '(a)') 'ledger'
    print '(a)', 'ledger'
    call partner(10)
  end do
  !$acc serial
  print '(a, i2)', 'device', 3
  !$acc end serial
  print '(a)', 'ok'
contains
  subroutine clear
    stations = station()
    values = -1
    flags = [.true., .false.]
    t = .false.
    waves = 0
    title = ''
    quad = 0
  end subroutine

  subroutine check(form)
    character(*), intent(in) :: form
    if (any(stations%id /= [1, 2]) .or. any(stations%at(1) /= [1.5, 2e9])) error stop form
    if (any(stations%name /= ['north', 'it''s ']) .or. any(stations%manned .neqv. [.true., .false.])) error stop form
    if (any(values /= thirds) .or. flags(1) .or. .not. (flags(2) .and. t)) error stop form
    if (any(waves /= cmplx(thirds(:3), thirds(4:), 8)) .or. title /= long .or. quad /= 1/3._16) error stop form
    call clear
  end subroutine
end program

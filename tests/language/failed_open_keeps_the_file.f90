! An `open` that fails leaves the file as it was, whatever the cause and whatever its `status=`.
program failed_open_keeps_the_file
  use, intrinsic :: iso_c_binding, only: c_int, c_long
  implicit none
  interface
    integer(c_int) function getrlimit(resource, limits) bind(c)
      import
      integer(c_int), value :: resource
      integer(c_long) :: limits(2)
    end function
    integer(c_int) function setrlimit(resource, limits) bind(c)
      import
      integer(c_int), value :: resource
      integer(c_long) :: limits(2)
    end function
  end interface
  integer(c_int), parameter :: open_files = 7
  character(*), parameter :: name = 'fort.17'
  character(7) :: statuses(3) = [character(7) :: 'old', 'unknown', 'replace']
  character(4096) :: self
  character(8) :: nonsense = 'nonsense'
  integer(c_long) :: limits(2)
  integer :: status, unit, i, zero = 0
  logical :: exists

  open (10, file=name, status='replace')
  write (10, '(i0)') 42
  close (10)

  open (10, file=name, status='new', iostat=status)
  call expect_kept(1)
  open (newunit=unit, file=name, status='new', iostat=status)
  call expect_kept(2)
  open (17, status='new', iostat=status)
  call expect_kept(3)
  status = 0
  open (10, file=name, status='new', err=10)
  error stop 4
10 status = 1
  call expect_kept(5)

  do i = 1, size(statuses)
    open (10, file=name, status=statuses(i), access='direct', recl=zero, iostat=status)
    call expect_kept(6)
    open (10, file=name, status=statuses(i), position=nonsense, iostat=status)
    call expect_kept(7)
    open (10, file=name, status=statuses(i), form='unformatted', convert=nonsense, iostat=status)
    call expect_kept(14)
    if (getrlimit(open_files, limits) /= 0) error stop 8
    if (setrlimit(open_files, [3_c_long, limits(2)]) /= 0) error stop 9
    open (10, file=name, status=statuses(i), iostat=status)
    if (setrlimit(open_files, limits) /= 0) error stop 10
    call expect_kept(11)
  end do

  ! Not even root may write to a running program.
  call get_command_argument(0, self)
  open (10, file=self, action='write', iostat=status)
  inquire (file=self, exist=exists)
  if (status == 0 .or. .not. exists) error stop 12

  open (10, file=name)
  close (10, status='delete')
  inquire (file=name, exist=exists)
  if (exists) error stop 13
  print '(a)', 'ok'
contains
  subroutine expect_kept(code)
    integer, intent(in) :: code
    integer :: value
    if (status == 0) error stop 100 + code
    open (11, file=name, status='old', action='read', iostat=status)
    if (status == 0) read (11, *, iostat=status) value
    if (status /= 0) error stop code
    if (value /= 42) error stop code
    close (11)
  end subroutine
end program

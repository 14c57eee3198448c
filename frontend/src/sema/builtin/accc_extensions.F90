! Customary procedures outside the standard. A program needs no `use` to call them.
! A dummy of class(*) takes an integer of any kind. NAME_function is the function that shares a subroutine's name.
module accc_extensions
  use, intrinsic :: iso_c_binding, only: c_null_char, c_funloc, c_ptr, c_f_pointer
  implicit none

#define C_FUNCTION(kind, own, label, dummies, declarations) integer(kind) function own dummies bind(c, name=label); \
  declarations; end function
#define C_SUBROUTINE(own, label, dummies, declarations) subroutine own dummies bind(c, name=label); \
  declarations; end subroutine
#define NOTHING implicit none
#define PATHS character :: a(*), b(*)
#define TEXT character :: text(*); integer(8), value :: length
  interface
    C_FUNCTION(4, getpid, 'getpid', (), NOTHING)
    C_FUNCTION(4, getuid, 'getuid', (), NOTHING)
    C_FUNCTION(4, getgid, 'getgid', (), NOTHING)
    C_FUNCTION(4, c_rand, 'rand', (), NOTHING)
    C_FUNCTION(8, c_clock, 'clock', (), NOTHING)
    C_FUNCTION(8, c_errno, '__errno_location', (), NOTHING)
    C_FUNCTION(8, c_malloc, 'malloc', (n), integer(8) :: n; value :: n)
    C_FUNCTION(8, c_time, 'time', (n), integer(8) :: n; value :: n)
    C_FUNCTION(4, c_alarm, 'alarm', (n), integer :: n; value :: n)
    C_FUNCTION(4, c_umask, 'umask', (n), integer :: n; value :: n)
    C_FUNCTION(4, c_kill, 'kill', (m, n), integer :: m; integer :: n; value :: m; value :: n)
    C_FUNCTION(8, c_signal, 'signal', (n, action), integer :: n; integer(8) :: action; value :: n; value :: action)
    C_FUNCTION(4, c_chdir, 'chdir', (a), character :: a(*))
    C_FUNCTION(4, c_unlink, 'unlink', (a), character :: a(*))
    C_FUNCTION(4, c_rename, 'rename', (a, b), PATHS)
    C_FUNCTION(4, c_link, 'link', (a, b), PATHS)
    C_FUNCTION(4, c_symlink, 'symlink', (a, b), PATHS)
    C_FUNCTION(4, c_access, 'access', (a, n), character :: a(*); integer :: n; value :: n)
    C_FUNCTION(4, c_stat, 'stat', (a, words), character :: a(*); integer(8) :: words(18))
    C_FUNCTION(4, c_lstat, 'lstat', (a, words), character :: a(*); integer(8) :: words(18))
    C_FUNCTION(4, c_fstat, 'fstat', (n, words), integer :: n; value :: n; integer(8) :: words(18))
    C_FUNCTION(8, c_getcwd, 'getcwd', (text, length), TEXT)
    C_FUNCTION(4, c_gethostname, 'gethostname', (text, length), TEXT)
    C_SUBROUTINE(c_getrusage, 'getrusage', (n, words), integer :: n; value :: n; integer(8) :: words(18))
    C_SUBROUTINE(c_localtime, 'localtime_r', (n, fields), integer(8) :: n; integer :: fields(14))
    C_SUBROUTINE(c_gmtime, 'gmtime_r', (n, fields), integer(8) :: n; integer :: fields(14))
    C_SUBROUTINE(c_sleep, 'sleep', (n), integer :: n; value :: n)
    C_SUBROUTINE(c_srand, 'srand', (n), integer :: n; value :: n)
    C_SUBROUTINE(free, 'free', (ptr), integer(8) :: ptr; value :: ptr)

    ! The library that does input and output.
    C_FUNCTION(4, io_fnum, '_gfortran_fnum_i4', (unit), integer :: unit)
    C_FUNCTION(4, io_isatty, '_gfortran_isatty_l4', (unit), integer :: unit)
    C_FUNCTION(8, io_ftell, '_gfortran_ftell', (unit), integer :: unit)
    C_FUNCTION(4, io_fgetc, '_gfortran_fgetc', (unit, text, length), integer :: unit; TEXT)
    C_FUNCTION(4, io_fputc, '_gfortran_fputc', (unit, text, length), integer :: unit; TEXT)
    C_SUBROUTINE(io_ttynam, '_gfortran_ttynam_sub', (unit, text, length), integer :: unit; TEXT)
    C_SUBROUTINE(io_ctime, '_gfortran_ctime_sub', (n, text, length), integer(8) :: n; TEXT)
    C_SUBROUTINE(io_perror, '_gfortran_perror_sub', (text, length), TEXT)
    C_SUBROUTINE(io_gerror, '_gfortran_gerror', (text, length), TEXT)
    C_SUBROUTINE(io_getlog, '_gfortran_getlog', (text, length), TEXT)
    subroutine io_fseek(unit, offset, whence, status) bind(c, name='_gfortran_fseek_sub')
      integer :: unit, whence, status
      integer(8) :: offset
    end subroutine
    integer function io_chmod(a, b, a_length, b_length) bind(c, name='_gfortran_chmod_func')
      PATHS
      integer(8), value :: a_length, b_length
    end function
  end interface
contains
  integer(8) function long(number)
    class(*), intent(in) :: number
    select type (number)
    type is (integer(1)); long = number
    type is (integer(2)); long = number
    type is (integer(4)); long = number
    type is (integer(8)); long = number
    end select
  end function

  integer function short(number)
    class(*), intent(in) :: number
    short = int(long(number))
  end function

  subroutine give(value, to)
    class(*), intent(in) :: value
    class(*), intent(inout), optional :: to
    if (.not. present(to)) return
    select type (to)
    type is (integer(1)); to = int(long(value), 1)
    type is (integer(2)); to = int(long(value), 2)
    type is (integer(4)); to = short(value)
    type is (integer(8)); to = long(value)
    end select
  end subroutine

  subroutine give_all(values, to)
    class(*), intent(in) :: values(:)
    class(*), intent(inout) :: to(:)
    integer :: i
    if (size(to) < size(values)) error stop 'an intrinsic procedure is given an array that is too small for its values'
    do i = 1, size(values)
      call give(values(i), to(i))
    end do
  end subroutine

  integer function ierrno()
    integer, pointer :: errno
    type(c_ptr) :: address
    address = transfer(c_errno(), address)
    call c_f_pointer(address, errno)
    ierrno = errno
  end function

  ! The status of a call to the system: 0, or the number of its error.
  integer function outcome(result)
    integer, intent(in) :: result
    outcome = 0
    if (result < 0) outcome = ierrno()
  end function

  function path(name)
    character(*), intent(in) :: name
    character(len_trim(name) + 1) :: path
    path = trim(name)//c_null_char
  end function

! Defines the subroutine and the function, which gives the status.
#define UNWRAPPED(...) __VA_ARGS__
#define WITH_STATUS(own, dummies, declarations, statements) \
  subroutine own(UNWRAPPED dummies, status); UNWRAPPED declarations; class(*), optional :: status; \
    call give(own##_function dummies, status); end subroutine; \
  integer function own##_function dummies result(status); UNWRAPPED declarations; UNWRAPPED statements; end function
#define STRINGS character(*), intent(in) ::
#define INTEGERS class(*), intent(in) ::
  WITH_STATUS(chdir, (name), (STRINGS name), (status = outcome(c_chdir(path(name)))))
  WITH_STATUS(rename, (path1, path2), (STRINGS path1, path2), (status = outcome(c_rename(path(path1), path(path2)))))
  WITH_STATUS(link, (path1, path2), (STRINGS path1, path2), (status = outcome(c_link(path(path1), path(path2)))))
  WITH_STATUS(symlnk, (path1, path2), (STRINGS path1, path2), (status = outcome(c_symlink(path(path1), path(path2)))))
  WITH_STATUS(unlink, (path), (STRINGS path), (status = outcome(c_unlink(trim(path)//c_null_char))))
  WITH_STATUS(chmod, (name, mode), (STRINGS name, mode), (status = io_chmod(name, mode, len(name, 8), len(mode, 8))))
  WITH_STATUS(kill, (pid, sig), (INTEGERS pid, sig), (status = outcome(c_kill(short(pid), short(sig)))))
  WITH_STATUS(fgetc, (unit, c), (INTEGERS unit; character(*) :: c), (status = io_fgetc(short(unit), c, len(c, 8))))
  WITH_STATUS(fputc, (unit, c), (INTEGERS unit; STRINGS c), (status = io_fputc(short(unit), c, len(c, 8))))
  WITH_STATUS(fget, (c), (character(*) :: c), (status = fgetc_function(5, c)))
  WITH_STATUS(fput, (c), (STRINGS c), (status = fputc_function(6, c)))

#define OF_FILE class(*) :: values(:); integer(8) :: words(18)
#define DESCRIBED(call) status = outcome(call); if (status == 0) status = describe_file(words, values)
  WITH_STATUS(stat, (name, values), (STRINGS name; OF_FILE), (DESCRIBED(c_stat(path(name), words))))
  WITH_STATUS(lstat, (name, values), (STRINGS name; OF_FILE), (DESCRIBED(c_lstat(path(name), words))))
  WITH_STATUS(fstat, (unit, values), (INTEGERS unit; OF_FILE), (DESCRIBED(c_fstat(fnum(unit), words))))

  ! From `struct stat` of x86-64.
  integer function describe_file(words, values) result(status)
    integer(8), intent(in) :: words(18)
    class(*) :: values(:)
    call give_all([words(1:2), ibits(words(4), 0, 32), words(3), shiftr(words(4), 32), ibits(words(5), 0, 32), &
      words(6:7), words(10:14:2), words(8:9)], values)
    status = 0
  end function

#define ASKED(failed) text = c_null_char; status = merge(-1, 0, failed); status = outcome(status)
#define ANSWER(name) name = text(:index(text, c_null_char) - 1)
  WITH_STATUS(getcwd, (cwd), (character(*) :: cwd; character(4096) :: text), \
    (ASKED(c_getcwd(text, len(text, 8)) == 0); ANSWER(cwd)))
  WITH_STATUS(hostnm, (name), (character(*) :: name; character(256) :: text), \
    (ASKED(c_gethostname(text, len(text, 8)) /= 0); ANSWER(name)))
  WITH_STATUS(system, (command), (STRINGS command; integer :: started), \
    (status = -1; call execute_command_line(command, exitstat=status, cmdstat=started)))

  ! Those of signals give the earlier handler, and the seconds that an earlier alarm had left.
  WITH_STATUS(signal_by_number, (number, handler), (INTEGERS number, handler), \
    (status = int(c_signal(short(number), long(handler)))))
  WITH_STATUS(signal, (number, handler), (INTEGERS number; external :: handler), \
    (status = signal_by_number_function(number, transfer(c_funloc(handler), 0_8))))
  WITH_STATUS(alarm_by_number, (seconds, handler), (INTEGERS seconds, handler), \
    (status = signal_by_number_function(14, handler); status = c_alarm(short(seconds))))
  WITH_STATUS(alarm, (seconds, handler), (INTEGERS seconds; external :: handler), \
    (status = alarm_by_number_function(seconds, transfer(c_funloc(handler), 0_8))))

  integer function access(name, mode)
    STRINGS name, mode
    integer :: wanted
    wanted = merge(4, 0, scan(mode, 'rR') > 0) + merge(2, 0, scan(mode, 'wW') > 0) + merge(1, 0, scan(mode, 'xX') > 0)
    access = outcome(c_access(path(name), wanted))
  end function

  subroutine umask(mask, old)
    INTEGERS mask
    class(*), optional :: old
    call give(umask_function(mask), old)
  end subroutine

  integer function umask_function(mask)
    INTEGERS mask
    umask_function = c_umask(short(mask))
  end function

  subroutine fseek(unit, offset, whence, status)
    INTEGERS unit, offset, whence
    class(*), optional :: status
    integer :: result
    call io_fseek(short(unit), long(offset), short(whence), result)
    call give(result, status)
  end subroutine

  subroutine ftell(unit, offset)
    INTEGERS unit
    class(*) :: offset
    call give(ftell_function(unit), offset)
  end subroutine

  integer(8) function ftell_function(unit)
    INTEGERS unit
    ftell_function = io_ftell(short(unit))
  end function

  integer function fnum(unit)
    INTEGERS unit
    fnum = io_fnum(short(unit))
  end function

  logical function isatty(unit)
    INTEGERS unit
    isatty = io_isatty(short(unit)) /= 0
  end function

! Defines the subroutine that fills a string, and the function that gives it without the blanks after it.
#define WITH_TEXT(own, first, last, filling) \
  subroutine own(first, last); INTEGERS first; character(*) :: last; call filling; end subroutine; \
  function own##_function(first) result(trimmed); INTEGERS first; character(:), allocatable :: trimmed; \
    character(256) :: last; call filling; trimmed = trim(last); end function
  WITH_TEXT(ttynam, unit, name, io_ttynam(short(unit), name, len(name, 8)))
  WITH_TEXT(ctime, time, result, io_ctime(long(time), result, len(result, 8)))

  subroutine fdate(date)
    character(*) :: date
    call ctime(time8(), date)
  end subroutine

  function fdate_function() result(date)
    character(:), allocatable :: date
    date = ctime_function(time8())
  end function

  subroutine perror(string)
    STRINGS string
    call io_perror(string, len(string, 8))
  end subroutine

  subroutine gerror(result)
    character(*) :: result
    call io_gerror(result, len(result, 8))
  end subroutine

  subroutine getlog(c)
    character(*) :: c
    call io_getlog(c, len(c, 8))
  end subroutine

  integer(8) function malloc(size)
    INTEGERS size
    malloc = c_malloc(long(size))
  end function

  integer(8) function time8()
    time8 = c_time(0_8)
  end function

  integer function time()
    time = int(time8())
  end function

  integer(8) function mclock8()
    mclock8 = c_clock()
  end function

  integer function mclock()
    mclock = int(c_clock())
  end function

  subroutine second(time)
    real, intent(out) :: time
    call cpu_time(time)
  end subroutine

  real function second_function()
    call cpu_time(second_function)
  end function

  ! The seconds since midnight, less x.
  real function secnds(x)
    real, intent(in) :: x
    integer :: now(8)
    real :: start
    call date_and_time(values=now)
    secnds = 3600.0*now(5) + 60.0*now(6) + now(7) + 0.001*now(8)
    start = mod(x, 86400.0)
    if (secnds < start) start = start - 86400
    secnds = secnds - start
  end function

  subroutine idate(values)
    class(*) :: values(:)
    integer :: now(8)
    call date_and_time(values=now)
    call give_all(now(3:1:-1), values)
  end subroutine

  subroutine itime(values)
    class(*) :: values(:)
    integer :: now(8)
    call date_and_time(values=now)
    call give_all(now(5:7), values)
  end subroutine

#define BROKEN_DOWN(own, function) subroutine own(time, values); INTEGERS time; class(*) :: values(:); \
  integer :: fields(14); call function(long(time), fields); call give_all(fields(:9), values); end subroutine
  BROKEN_DOWN(ltime, c_localtime)
  BROKEN_DOWN(gmtime, c_gmtime)

  ! The user's seconds and the system's.
  real function etime_function(values)
    real, intent(out) :: values(2)
    integer(8) :: words(18)
    call c_getrusage(0, words)
    values = real(words(1:3:2) + 1d-6*words(2:4:2))
    etime_function = sum(values)
  end function

  real function dtime_function(values)
    real, intent(out) :: values(2)
    real, save :: earlier(2) = 0
    dtime_function = etime_function(values) - sum(earlier)
    values = values - earlier
    earlier = earlier + values
  end function

#define TIMER(own) subroutine own(values, time); real, intent(out) :: values(2), time; \
  time = own##_function(values); end subroutine
  TIMER(etime)
  TIMER(dtime)

  subroutine srand(seed)
    INTEGERS seed
    call c_srand(short(seed))
  end subroutine

  integer function irand(flag)
    class(*), intent(in), optional :: flag
    if (present(flag)) then
      if (long(flag) /= 0) call srand(flag)
    end if
    irand = c_rand()
  end function

  real function rand(flag)
    class(*), intent(in), optional :: flag
    rand = shiftr(irand(flag), 7)*0.5**24
  end function

  real function ran(flag)
    class(*), intent(in), optional :: flag
    ran = rand(flag)
  end function

  subroutine getarg(pos, value)
    INTEGERS pos
    character(*), intent(out) :: value
    call get_command_argument(short(pos), value)
  end subroutine

  subroutine getenv(name, value)
    STRINGS name
    character(*), intent(out) :: value
    call get_environment_variable(name, value)
  end subroutine

  integer function iargc()
    iargc = command_argument_count()
  end function

  subroutine sleep(seconds)
    INTEGERS seconds
    call c_sleep(short(seconds))
  end subroutine
end module

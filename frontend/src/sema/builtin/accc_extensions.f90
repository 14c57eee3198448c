! Customary procedures outside the standard. A program needs no `use` to call them.
module accc_extensions
  use, intrinsic :: iso_c_binding, only: c_null_char
  implicit none

  interface
    integer function getpid() bind(c)
    end function
    integer function getuid() bind(c)
    end function
    subroutine free(address) bind(c)
      integer(8), value :: address
    end subroutine
    integer(8) function c_malloc(size) bind(c, name='malloc')
      integer(8), value :: size
    end function
    integer(8) function c_time(copy) bind(c, name='time')
      integer(8), value :: copy
    end function
    integer function c_chdir(path) bind(c, name='chdir')
      character :: path(*)
    end function
    integer function c_unlink(path) bind(c, name='unlink')
      character :: path(*)
    end function
    integer function c_rename(old, new) bind(c, name='rename')
      character :: old(*), new(*)
    end function
    integer function c_access(path, mode) bind(c, name='access')
      character :: path(*)
      integer, value :: mode
    end function
    integer(8) function c_getcwd(path, size) bind(c, name='getcwd')
      character :: path(*)
      integer(8), value :: size
    end function
    integer function c_gethostname(name, size) bind(c, name='gethostname')
      character :: name(*)
      integer(8), value :: size
    end function
    integer function c_rand() bind(c, name='rand')
    end function
    subroutine srand(seed) bind(c)
      integer, value :: seed
    end subroutine
  end interface
contains
  integer(8) function malloc(size)
    integer, intent(in) :: size
    malloc = c_malloc(int(size, 8))
  end function

  integer function time()
    time = int(c_time(0_8))
  end function

  real function second()
    call cpu_time(second)
  end function

  subroutine idate(values)
    integer, intent(out) :: values(3)
    integer :: now(8)
    call date_and_time(values=now)
    values = now(3:1:-1)
  end subroutine

  subroutine itime(values)
    integer, intent(out) :: values(3)
    integer :: now(8)
    call date_and_time(values=now)
    values = now(5:7)
  end subroutine

  ! All of the time is counted as the user's.
  real function etime(values)
    real, intent(out) :: values(2)
    etime = second()
    values = [etime, 0.0]
  end function

  integer function irand(flag)
    integer, intent(in), optional :: flag
    if (present(flag)) then
      if (flag /= 0) call srand(flag)
    end if
    irand = c_rand()
  end function

  real function rand(flag)
    integer, intent(in), optional :: flag
    rand = shiftr(irand(flag), 7)*0.5**24
  end function

  subroutine chdir(name, status)
    character(*), intent(in) :: name
    integer, intent(out), optional :: status
    call give(c_chdir(trim(name)//c_null_char) == 0, status)
  end subroutine

  subroutine unlink(path, status)
    character(*), intent(in) :: path
    integer, intent(out), optional :: status
    call give(c_unlink(trim(path)//c_null_char) == 0, status)
  end subroutine

  subroutine rename(path1, path2, status)
    character(*), intent(in) :: path1, path2
    integer, intent(out), optional :: status
    call give(c_rename(trim(path1)//c_null_char, trim(path2)//c_null_char) == 0, status)
  end subroutine

  integer function access(name, mode)
    character(*), intent(in) :: name, mode
    integer :: wanted
    wanted = merge(4, 0, scan(mode, 'rR') > 0) + merge(2, 0, scan(mode, 'wW') > 0) + merge(1, 0, scan(mode, 'xX') > 0)
    call give(c_access(trim(name)//c_null_char, wanted) == 0, access)
  end function

  subroutine getcwd(cwd, status)
    character(*), intent(out) :: cwd
    integer, intent(out), optional :: status
    character(4096) :: text
    text = c_null_char
    call give(c_getcwd(text, len(text, 8)) /= 0, status)
    cwd = text(:index(text, c_null_char) - 1)
  end subroutine

  subroutine hostnm(name, status)
    character(*), intent(out) :: name
    integer, intent(out), optional :: status
    character(256) :: text
    text = c_null_char
    call give(c_gethostname(text, len(text, 8)) == 0, status)
    name = text(:index(text, c_null_char) - 1)
  end subroutine

  subroutine give(succeeded, status)
    logical, intent(in) :: succeeded
    integer, intent(out), optional :: status
    if (present(status)) status = merge(0, 1, succeeded)
  end subroutine

  subroutine getarg(pos, value)
    integer, intent(in) :: pos
    character(*), intent(out) :: value
    call get_command_argument(pos, value)
  end subroutine

  subroutine getenv(name, value)
    character(*), intent(in) :: name
    character(*), intent(out) :: value
    call get_environment_variable(name, value)
  end subroutine

  integer function iargc()
    iargc = command_argument_count()
  end function

  subroutine sleep(seconds)
    integer, intent(in) :: seconds
    interface
      subroutine c_sleep(seconds) bind(c, name='sleep')
        integer, value :: seconds
      end subroutine
    end interface
    call c_sleep(seconds)
  end subroutine

  subroutine system(command, status)
    character(*), intent(in) :: command
    integer, intent(out), optional :: status
    integer :: exit_status, launch_status
    exit_status = -1
    call execute_command_line(command, exitstat=exit_status, cmdstat=launch_status)
    if (present(status)) status = exit_status
  end subroutine

  integer function chdir_status(name) result(status)
    character(*), intent(in) :: name
    call chdir(name, status)
  end function

  integer function getcwd_status(cwd) result(status)
    character(*), intent(out) :: cwd
    call getcwd(cwd, status)
  end function

  integer function hostnm_status(name) result(status)
    character(*), intent(out) :: name
    call hostnm(name, status)
  end function

  integer function rename_status(path1, path2) result(status)
    character(*), intent(in) :: path1, path2
    call rename(path1, path2, status)
  end function

  integer function system_status(command) result(status)
    character(*), intent(in) :: command
    call system(command, status)
  end function

  integer function unlink_status(path) result(status)
    character(*), intent(in) :: path
    call unlink(path, status)
  end function
end module

! Customary procedures outside the standard. A program needs no `use` to call them.
module accc_extensions
  implicit none
contains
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
end module

! Writes to a file and to standard output, then ends in the way that its argument names.
module physics
  implicit none
  integer, pointer, volatile :: nowhere => null()
contains
  subroutine step
    nowhere = 1
  end subroutine

  recursive integer function deep(level) result(depth)
    integer, intent(in) :: level
    integer, volatile :: frame(1000)
    frame = level
    depth = deep(level + 1) + frame(1)
  end function

  integer function broken()
    call step
    broken = 1
  end function

  integer function talks()
    write (10, '(a)') 'inside'
    talks = 1
  end function
end module

program endings
  use physics
  implicit none
  interface
    subroutine raise(signal) bind(c)
      integer, value :: signal
    end subroutine
  end interface
  character(20) :: way
  integer :: unit, number, i
  integer(1) :: narrow(8)
  integer, allocatable :: values(:)
  procedure(step), pointer :: nothing => null()

  call get_command_argument(1, way)
  open (10, file='log.txt', status='replace')
  write (10, '(a)') 'so far'
  open (newunit=unit, file='new.txt', status='replace')
  write (unit, '(a)') 'so far'
  print '(a)', 'so far'
  select case (way)
  case ('input')
    open (newunit=unit, file='endings.f90', action='read')
    read (unit, *) number
  case ('internal')
    read (way, *) number
  case ('missing')
    open (11, file='missing.txt', status='old')
  case ('closed')
    open (newunit=unit, status='scratch')
    close (unit)
    write (way, '(i0)') unit
    write (unit, *) way
  case ('recursive')
    write (10, *) 1, talks()
  case ('full')
    open (11, file='/dev/full')
    write (11, *) 1
  case ('last')
    open (newunit=unit, file='large.txt', status='replace')
    write (unit, '(a)') repeat('x', 3000)
  case ('deallocate')
    deallocate (values)
  case ('intrinsic')
    call date_and_time(values=narrow)
  case ('stop')
    stop 3
  case ('error')
    error stop 'in words'
  case ('abort')
    call abort
  case ('fault')
    call step
  case ('call')
    call nothing
  case ('list')
    write (10, *) 1, broken()
  case ('gang')
    !$acc parallel loop num_gangs(4)
    do i = 1, 4
      if (i > 1) nowhere = i
    end do
  case ('stack')
    print *, deep(1)
  case ('terminated')
    call raise(15)
  end select
end program

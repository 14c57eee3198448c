! An override that only the host can run is no error until a device is led to it.
! a GPU stops: no device code
module steps
  implicit none
  type plain
  contains
    procedure, nopass :: next => increment
  end type
  type, extends(plain) :: typed
  contains
    procedure, nopass :: next => read_one
  end type
contains
  integer function increment(i)
    integer, intent(in) :: i
    increment = i + 1
  end function
  integer function read_one(i)
    integer, intent(in) :: i
    character(1) :: text
    text = '7'
    read (text, *) read_one
  end function
  integer function on_device(step)
    class(plain), intent(in) :: step
    !$acc serial copyout(on_device)
    on_device = step%next(1)
    !$acc end serial
  end function
end module
program dispatch_without_device_code
  use steps
  if (on_device(plain()) /= 2) error stop 1
  if (on_device(typed()) /= 7) error stop 2
  print '(a)', 'ok'
end program

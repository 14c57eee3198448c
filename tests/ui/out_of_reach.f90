module sealed
  integer, parameter :: wp = 8
  type counter
    integer :: label = 0
    integer, private :: count = 0
  contains
    procedure, private :: reset, plus
    generic :: clear => reset
    generic, private :: operator(+) => plus
  end type
  interface
    subroutine outside(x, it)
      real(wp) :: x ! <- does not import
      type(counter) :: it ! <- does not import
    end subroutine
    subroutine imports(x, it)
      import wp, counter
      real(wp) :: x
      type(counter) :: it
    end subroutine
  end interface
contains
  subroutine reset(it)
    class(counter) :: it
    print *, counter(1, 2), it + 1
  end subroutine
  integer function plus(it, n)
    class(counter), intent(in) :: it
    intent(in) n
    plus = it%count + n
  end function
end module

use sealed
type(counter) :: it
it = counter(1)
call it%clear()
it = counter(1, 2) ! <- private component
call it%reset() ! <- private binding
print *, it + 1 ! <- private binding
print *, it ! <- private component
end

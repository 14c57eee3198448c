module more
  use units, distance => length
  implicit none
  interface describe
    module procedure describe_integer
  end interface
contains
  character(3) function describe_integer(it)
    integer, intent(in) :: it
    write (describe_integer, '(i3.3)') it
  end function
end module

module units
  implicit none
  private
  public :: length, metre, operator(+), describe, calls, red, blue, area

  type :: length
    real :: value = 1
    character(2) :: symbol = 'm'
  end type
  type(length), parameter :: metre = length()
  integer, protected :: calls = 0
  enum, bind(c)
    enumerator :: red = 3, green, blue
  end enum

  interface operator(+)
    module procedure add
  end interface
  interface length
    module procedure from_feet
  end interface
  interface describe
    module procedure describe_length
  end interface
  interface
    module function area(side) result(square)
      type(length), intent(in) :: side
      real :: square
    end function
  end interface
contains
  elemental type(length) function add(a, b)
    type(length), intent(in) :: a, b
    add = length(a%value + b%value, a%symbol)
  end function

  type(length) function from_feet(feet)
    integer, intent(in) :: feet
    from_feet = length(symbol='ft', value=real(feet))
  end function

  function describe_length(it) result(text)
    type(length), intent(in) :: it
    character(len_trim(it%symbol)) :: text
    calls = calls + 1
    text = it%symbol
  end function
end module

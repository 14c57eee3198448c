! Each unknown name is reported once, and nothing follows from it.
program undeclared_names
  implicit none
  type :: cell
    real :: density
  end type
  type(cell) :: here
  type(cel) :: there ! <- cell
  real :: pressure
  presure = 1 ! <- pressure
  pressure = presure + there%density
  here%densty = 2 ! <- density
end program

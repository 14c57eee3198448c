! Statements and directives out of their order.
program misplaced_statements
  implicit none
  use iso_fortran_env ! <- too late
  integer :: n
  n = 1
  real :: late ! <- declaration
  !$acc parallel loop ! <- `do` loop
  n = 2
  !$acc atomic ! <- an assignment
  print *, n
  n = 4 + &
  !$acc wait ! <- continued
    5
  n = 6 !$acc wait ! <- line of its own
end program

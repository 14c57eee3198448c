! Each faulty statement draws one error, and the next is read as usual.
program syntax_errors
  implicit none
  real, alocatable :: field(:) ! <- allocatable
  real :: total
  total = 2* ! <- expression
  total = (1 + 2 ! <- closing
  total = 1.5e+ ! <- exponent
  total = 1 + &
    2 3 ! <- operator
  if (0 < total < 1) stop ! <- chained
  solve(field) ! <- call
  prnit *, total ! <- print
end program

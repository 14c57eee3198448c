program mismatched_types
  implicit none
  real :: grid(4, 5), row(5), x
  logical :: done
  x = 'one' ! <- cannot assign
  x = row ! <- rank-1
  row = grid(:, 1) ! <- 4 elements
  x = grid(1) ! <- 2 subscripts
  if (x) done = .true. ! <- logical
  if (done == .true.) stop ! <- does not apply
  row = matmul(row, grid) ! <- 5 columns
end program

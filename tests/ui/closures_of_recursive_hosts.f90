! An inner call would see its own `depth` through the procedure of an outer one.
recursive subroutine descend(depth, outer)
  integer :: depth
  external :: outer
  if (depth < 3) call descend(depth + 1, show) ! <- recursive one
  call outer()
contains
  subroutine show()
    print *, depth
  end subroutine
end subroutine

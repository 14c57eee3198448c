! Assigning a whole object replaces its allocatable components.
! a GPU stops: deallocates or reallocates the host's data
program p
  implicit none
  type box
    integer, allocatable :: v(:)
  end type
  type(box) :: x, y
  x%v = [1, 2]
  y%v = [5, 6, 7]
  !$acc kernels
  x = y
  y%v(1) = x%v(3)
  !$acc end kernels
  if (any(x%v /= [5, 6, 7]) .or. any(y%v /= [7, 6, 7])) error stop
  print '(a)', 'ok'
end

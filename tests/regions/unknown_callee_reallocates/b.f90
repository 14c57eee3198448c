! A routine of another file reallocates a declared array, from the host and from a region.
! a GPU stops: deallocates or reallocates the host's data
program p
  use held
  implicit none
  external resize
  !$acc routine(resize) seq
  integer :: r(5), i
  call resize(1)
  !$acc serial
  do i = 1, 5
    call resize(i)
    r(i) = sum(w)
  end do
  !$acc end serial
  if (any(r /= [1, 4, 9, 16, 25]) .or. size(w) /= 5) error stop
  print '(a)', 'ok'
end

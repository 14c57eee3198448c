! A procedure that a region calls finds the `threadprivate` variables of the thread that has met the region.
! flags: -fopenmp
! a GPU stops: is not present
program main
  use state
  implicit none
  integer, parameter :: n = 20000
  integer :: a(n), i

  offset = 5
  !$acc update device(offset)
  !$acc parallel loop copyout(a)
  do i = 1, n
    a(i) = shifted(i)
  end do
  if (any(a /= [(i + 5, i = 1, n)])) error stop 1
  print '(a)', 'ok'
end program

! An inner loop's updates of its own copy do not make a reduction of the variable outside.
program inner_copy_is_no_reduction
  implicit none
  integer :: u, a(4, 300), i, k

  u = 3
  !$acc parallel loop gang copy(u) copyout(a)
  do i = 1, 300
    if (i == 7) call put(u, 50)
    !$acc loop vector private(u)
    do k = 1, 4
      u = i
      u = u + k
      a(k, i) = u
    end do
  end do
  if (u /= 50 .or. a(2, 9) /= 11) error stop 1
  print '(a)', 'ok'
contains
  subroutine put(to, from)
    !$acc routine seq
    integer :: to, from
    to = from
  end subroutine
end program

! Each form of atomic, in a routine that is given a thread's own variables and then shared ones.
module atomics
contains
  recursive subroutine change(n, x, y, small, z, seen, depth)
    !$acc routine seq
    integer :: n, seen
    real :: x
    real(8) :: y
    integer(1) :: small
    complex :: z
    integer, value :: depth
    if (depth > 0) then
      call change(n, x, y, small, z, seen, depth - 1)
      call change(n, x, y, small, z, seen, depth - 1)
      return
    end if
    !$acc atomic capture
    seen = n
    n = n + 1
    !$acc end atomic
    !$acc atomic
    x = x + 0.5
    !$acc atomic
    y = y*(-1)
    !$acc atomic
    small = ieor(small, 5_1)
    !$acc atomic
    z = z + (1, 2)
    !$acc atomic read
    seen = n
  end subroutine
end module

program atomics_of_every_kind_on_private
  use atomics
  implicit none
  integer :: n, all_n, seen, i
  real :: x, all_x
  real(8) :: y, all_y
  integer(1) :: small, all_small
  complex :: z, all_z
  logical :: right(71)
  all_n = 0; all_x = 0; all_y = 3; all_small = 1; all_z = 0
  !$acc parallel loop private(n, x, y, small, z, seen) copy(all_n, all_x, all_y, all_small, all_z)
  do i = 1, 71
    n = i; x = 1; y = 3; small = 1; z = 0
    call change(n, x, y, small, z, seen, mod(i, 2))
    if (mod(i, 2) == 0) then
      right(i) = n == i + 1 .and. seen == n .and. x == 1.5 .and. y == -3 .and. small == 4 .and. z == (1, 2)
    else
      right(i) = n == i + 2 .and. seen == n .and. x == 2 .and. y == 3 .and. small == 1 .and. z == (2, 4)
    end if
    call change(all_n, all_x, all_y, all_small, all_z, seen, 0)
  end do
  if (.not. all(right)) error stop 1
  if (all_n /= 71 .or. all_x /= 35.5 .or. all_y /= -3 .or. all_small /= 4 .or. all_z /= (71, 142)) error stop 2
  print '(a)', 'ok'
end program

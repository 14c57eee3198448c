! A structure is copied in once, and the host goes on to set it up.
! flags: -gpu=managed
program managed_structure
  implicit none
  type :: grid
    integer :: n = 0, visits = 0
    real, allocatable :: v(:)
  end type
  type(grid) :: g
  integer :: i, seen, step

  !$acc enter data copyin(g)
  do step = 1, 3
    g%n = 100*step
    g%v = [(0, i = 1, g%n)]
    call assign(g%n, seen)
    if (seen /= 100*step) error stop 1
    !$acc kernels loop
    do i = 1, g%n
      g%v(i) = g%n
    end do
    if (any(g%v /= 100*step)) error stop 2
    ! The device's own changes stay.
    !$acc serial
    g%visits = g%visits + 1
    !$acc end serial
  end do

  ! Queued work keeps the value of its time.
  do step = 1, 3
    g%n = step
    !$acc serial async(1)
    g%v(step) = g%n
    !$acc end serial
  end do
  !$acc wait(1)
  if (any(g%v(:3) /= [1, 2, 3])) error stop 3

  ! What comes back is not sent again.
  !$acc update self(g%visits) async(1)
  !$acc serial async(1)
  g%visits = g%visits + 1
  !$acc end serial
  !$acc wait(1)
  !$acc serial copyout(seen)
  seen = g%visits
  !$acc end serial
  if (seen /= 4) error stop 4
  !$acc exit data delete(g)
  print '(a)', 'ok'
contains
  subroutine assign(from, to)
    integer, intent(in) :: from
    integer, intent(out) :: to
    !$acc kernels
    to = from
    !$acc end kernels
  end subroutine
end program

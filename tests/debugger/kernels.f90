program kernels
  use grid
  implicit none
  integer, parameter :: rows = 3
  real :: a(0:3, rows), total
  real, allocatable :: b(:)
  type(cell) :: c
  integer :: i
  a = reshape([(i, i = 1, 12)], shape(a))
  allocate (b(-2:5), source=0.5)
  allocate (c%values(0:1, 2), source=4.0)
  call nested(a, b(::2), 3)
  call split(b)
  !$acc parallel loop copy(c%values)
  do i = 0, 1
    c%values(i, 1) = 10 + i
    c%values(i, 2) = 20 ! @component
  end do
  ! Only the device's copy changes.
  !$acc serial present(shift)
  shift = 200
  !$acc end serial
  total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, 4
    total = total + shifted(b(i), i)
  end do
  print '(a)', 'ok'
contains
  subroutine nested(u, v, n)
    integer :: n, i, j, sweeps
    real :: u(0:n, rows), v(10:), factor, term, work(2)
    sweeps = 1
    !$acc parallel loop gang private(factor) copy(u) copyin(v)
    do j = 1, rows
      u(0, j) = 0
      factor = 10*j
      u(n, j) = -1
      !$acc loop vector private(work)
      do i = 1, n - 1
        term = v(10 + i)*factor ! @first
        work = [term, real(i)]
        u(i, j) = u(i, j) + term
        u(i, j) = u(i, j)*work(2) ! @last
      end do
    end do
  end subroutine

  subroutine split(v)
    real, allocatable :: v(:)
    real :: largest
    integer :: i, turn
    !$acc kernels
    largest = 3
    do i = -2, 5
      v(i) = i
    end do
    do i = -2, 5
      v(i) = v(i)*largest ! @second
    end do
    do turn = 1, 2
      do i = -2, 5
        v(i) = v(i) + 0*turn ! @turning
      end do
    end do
    v(:) = v(:) + 1 ! @whole
    !$acc end kernels
  end subroutine
end program

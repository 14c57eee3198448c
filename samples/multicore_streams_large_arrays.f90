! devices: host multicore
! Arrays far larger than a cache, which a region only writes, go to memory in whole lines. Rows start and end in the
! middle of lines, and their neighbours must stay as they were.
program multicore_streams_large_arrays
  implicit none
  integer, parameter :: nx = 1003, ny = 9000
  real(8), allocatable :: wide(:, :)
  integer(2), allocatable :: narrow(:, :)
  real(8) :: most
  integer :: i, j

  allocate (wide(-1:nx + 1, ny), narrow(0:nx + 3, ny))
  wide = -1
  narrow = -1
  most = 0
  !$acc parallel loop collapse(2) reduction(max:most) copy(wide, narrow)
  do j = 1, ny
    do i = 1, nx
      wide(i, j) = i + 2000*j
      narrow(i + 1, j) = int(i + j, 2)
      most = max(most, wide(i, j))
    end do
  end do
  do j = 1, ny
    do i = 1, nx
      if (wide(i, j) /= i + 2000*j .or. narrow(i + 1, j) /= i + j) error stop 1
    end do
  end do
  if (count(wide == -1) /= 3*ny .or. count(narrow == -1) /= 4*ny) error stop 2
  if (most /= nx + 2000*ny) error stop 3
  print '(a)', 'ok'
end program

! Every way to nest gang, worker and vector, under launch sizes that fit no warp, with empty and backward loops.
! Each counter must be raised exactly once, whether its statement stands inside a level or between two.
program gpu_levels_in_every_nest
  implicit none
  integer, parameter :: nx = 37, ny = 5, nz = 4
  integer, parameter :: gangs(4) = [1, 3, 7, 2], workers(4) = [1, 3, 40, 2], lanes(4) = [1, 33, 5, 1000]
  integer :: cell(nx, ny, nz), row(ny, nz), plane(nz), round, g, w, v, i, j, k, none

  none = 0
  do round = 1, size(gangs)
    g = gangs(round); w = workers(round); v = lanes(round)
    cell = 0; row = 0; plane = 0
    !$acc data copy(cell, row, plane)

    !$acc parallel loop gang num_gangs(g) num_workers(w) vector_length(v)
    do k = nz, 1, -1
      plane(k) = plane(k) + 1
      !$acc loop worker
      do j = 1, ny
        row(j, k) = row(j, k) + 1
        !$acc loop vector
        do i = nx, 1, -1
          cell(i, j, k) = cell(i, j, k) + row(j, k)*plane(k)
        end do
        !$acc loop vector
        do i = 1, none
          cell(i, j, k) = -1000
        end do
      end do
    end do

    !$acc parallel loop gang worker collapse(2) num_gangs(g) num_workers(w) vector_length(v)
    do k = 1, nz
      do j = 1, ny
        !$acc loop vector
        do i = 1, nx
          cell(i, j, k) = cell(i, j, k) + 1
        end do
        row(j, k) = row(j, k) + 1
      end do
    end do

    !$acc parallel loop gang num_gangs(g) num_workers(w) vector_length(v)
    do k = 1, nz
      !$acc loop worker vector collapse(2)
      do j = ny, 1, -1
        do i = 1, nx
          cell(i, j, k) = cell(i, j, k) + 1
        end do
      end do
      plane(k) = plane(k) + 1
    end do

    ! Workers alone, and then lanes alone, in one kernel.
    !$acc parallel loop gang num_gangs(g) num_workers(w) vector_length(v)
    do k = 1, nz
      !$acc loop worker
      do j = 1, ny
        row(j, k) = row(j, k) + 1
      end do
      do j = 1, ny
        !$acc loop vector
        do i = 1, nx
          cell(i, j, k) = cell(i, j, k) + row(j, k) - 2
        end do
      end do
    end do

    !$acc parallel loop gang num_gangs(g) num_workers(w)
    do k = 1, nz
      !$acc loop worker
      do j = 1, ny
        row(j, k) = row(j, k) + 1
      end do
    end do

    !$acc parallel loop gang worker vector num_gangs(g) num_workers(w) vector_length(v)
    do k = none, 1, -1
      plane(1) = -1000
    end do

    !$acc end data
    if (any(cell /= 4)) error stop 1
    if (any(row /= 4)) error stop 2
    if (any(plane /= 2)) error stop 3
  end do
  print '(a)', 'ok'
end program

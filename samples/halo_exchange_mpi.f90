! Diffusion on a ring that is split over MPI ranks. Only the edge cells leave the device.
!   OMPI_FC=accc mpif90 halo_exchange_mpi.f90 && mpirun -n 2 ./a.out
! ranks: 2
program halo_exchange_mpi
  use mpi
  use openacc
  implicit none
  integer, parameter :: n = 300, steps = 12
  real(8) :: u(0:n + 1), next(n), error
  real(8), allocatable :: whole(:)
  integer :: rank, ranks, left, right, step, i, status

  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  call mpi_comm_size(mpi_comm_world, ranks, status)
  call acc_set_device_num(mod(rank, acc_get_num_devices(acc_get_device_type())), acc_get_device_type())
  left = modulo(rank - 1, ranks)
  right = modulo(rank + 1, ranks)

  whole = [(real(mod(7*i*i, 101), 8), i = 1, n*ranks)]
  u = 0
  u(1:n) = whole(rank*n + 1:rank*n + n)

  !$acc data copy(u) create(next)
  do step = 1, steps
    !$acc update self(u(1:1))
    !$acc update self(u(n:n))
    call mpi_sendrecv(u(n), 1, mpi_double_precision, right, 0, u(0), 1, mpi_double_precision, left, 0, &
                      mpi_comm_world, mpi_status_ignore, status)
    call mpi_sendrecv(u(1), 1, mpi_double_precision, left, 1, u(n + 1), 1, mpi_double_precision, right, 1, &
                      mpi_comm_world, mpi_status_ignore, status)
    !$acc update device(u(0:0))
    !$acc update device(u(n + 1:n + 1))
    !$acc parallel loop
    do i = 1, n
      next(i) = (u(i - 1) + 2*u(i) + u(i + 1))/4
    end do
    !$acc parallel loop
    do i = 1, n
      u(i) = next(i)
    end do
  end do
  !$acc end data

  ! The same steps on the whole ring. Every value is exact, so the two must agree in every bit.
  do step = 1, steps
    whole = (cshift(whole, -1) + 2*whole + cshift(whole, 1))/4
  end do
  error = maxval(abs(u(1:n) - whole(rank*n + 1:rank*n + n)))
  call mpi_allreduce(mpi_in_place, error, 1, mpi_double_precision, mpi_max, mpi_comm_world, status)
  call mpi_finalize(status)
  if (error /= 0) error stop 'the ranks disagree with the whole ring'
  if (rank == 0) print '(a)', 'ok'
end program

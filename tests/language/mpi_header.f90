! ranks: 2
! The `mpi` module and `mpif.h` name the same library, and may serve one program.
program mpi_header
  implicit none
  include 'mpif.h'
  integer :: rank, ranks, error
  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  ranks = 1
  call add_up(ranks)
  call mpi_finalize(error)
  if (ranks /= 2) error stop 'a sum in place'
  if (rank == 0) print '(a)', 'ok'
end program

subroutine add_up(number)
  use mpi
  implicit none
  integer :: number, error, request
  request = mpi_request_null
  ! Two scalars for arrays, which the module's interface does not allow.
  call mpi_waitall(1, request, mpi_status_ignore(1), error)
  call mpi_allreduce(mpi_in_place, number, 1, mpi_integer, mpi_sum, mpi_comm_world, error)
end subroutine

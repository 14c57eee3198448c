! ranks: 2
! devices: host emu
! The library's own module: its types, operators, optional arguments, callbacks and assumed ranks, on the device's data.
module operations
  use iso_c_binding
  use mpi_f08
  implicit none
contains
  subroutine larger(given, kept, length, datatype)
    type(c_ptr), value :: given, kept
    integer :: length
    type(mpi_datatype) :: datatype
    real(8), pointer :: a(:), b(:)
    if (datatype /= mpi_double_precision) error stop 'the type'
    call c_f_pointer(given, a, [length])
    call c_f_pointer(kept, b, [length])
    b = max(a, b)
  end subroutine
end module

program mpi_f08_device_buffers
  use operations
  implicit none
  real(8) :: mine(4), theirs(4)
  type(mpi_status) :: status
  type(mpi_op) :: operation
  character(mpi_max_object_name) :: name
  integer :: rank, bytes, i
  call mpi_init()
  call mpi_comm_rank(mpi_comm_world, rank)
  call mpi_op_create(larger, .true., operation)
  !$acc data create(mine) copyout(theirs)
  !$acc parallel loop
  do i = 1, 4
    mine(i) = i + 10*rank
  end do
  !$acc host_data use_device(mine, theirs)
  call mpi_sendrecv(mine, 4, mpi_double_precision, 1 - rank, 7, theirs, 4, mpi_double_precision, 1 - rank, 7, mpi_comm_world, status)
  call mpi_allreduce(mpi_in_place, theirs(3:), 2, mpi_double_precision, operation, mpi_comm_world)
  call mpi_sizeof(mine, bytes, i)
  !$acc end host_data
  !$acc end data
  if (any(theirs /= [11 - 10*rank, 12 - 10*rank, 13, 14]) .or. status%mpi_tag /= 7 .or. bytes /= 8) error stop 'the data'
  call mpi_comm_get_name(mpi_comm_world, name, i)
  if (name /= 'MPI_COMM_WORLD' .or. mpi_wtime() < 0) error stop 'the name'
  call mpi_finalize()
  if (rank == 0) print '(a)', 'ok'
end program

! Buffers of MPI, whose own accesses nothing announces.
program messages
  implicit none
  integer, parameter :: n = 100
  integer :: a(n), b(n)

  a = 0
  !$acc data copyin(a) create(b)
  !$acc kernels
  a(1:10) = 1
  !$acc end kernels
  call mpi_send(a(3), 1) ! <- 'a(3)', which is newer on the device

  !$acc update self(a(1:10)) async(1)
  call mpi_send(a(4), 1) ! <- MPI sends 'a(4)', while queue 1
  !$acc wait

  call mpi_recv(a(50), 2)
  !$acc kernels
  b = a ! <- 'a(50)', which is newer on the host
  !$acc end kernels
  !$acc end data
end program

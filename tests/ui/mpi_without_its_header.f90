! Without mpif90, nothing says where MPI is installed.
program mpi_without_its_header
  use mpi ! <- mpif90
end program

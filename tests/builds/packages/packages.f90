program packages
  use hdf5
  use mpi_f08
  use netcdf
  implicit none
  real(8) :: a(1, 1) = 2, b(1) = 6
  integer :: pivots(1), status, version, subversion, threads
  threads = 0
  !$omp parallel num_threads(2) reduction(+:threads)
  threads = threads + 1
  !$omp end parallel
  if (threads /= 2) error stop
  call dgesv(1, 1, a, 1, pivots, b, 1, status)
  call mpi_get_version(version, subversion)
  call h5open_f(status)
  if (status /= 0 .or. nf90_strerror(nf90_noerr) /= 'No error') error stop
  if (b(1) == 3 .and. version == mpi_version) print '(a)', 'ok'
end program

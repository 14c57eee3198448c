module state
  implicit none
  integer :: seed = 5
  real, allocatable :: buffer(:)
  !$omp threadprivate(seed, buffer)
end module

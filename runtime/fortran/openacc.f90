module openacc
  implicit none
  include 'openacc_lib.h'
end module openacc

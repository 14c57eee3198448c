module kernels
  real, allocatable, managed :: field(:) ! <- attributes
contains
  attributes(global) subroutine fill(a) ! <- kernels
    real :: a(*)
  end subroutine
end module

subroutine launch(a)
  real :: a(10)
  call fill<<<1, 10>>>(a) ! <- kernels
end subroutine

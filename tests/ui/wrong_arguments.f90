module solver
  implicit none
  interface scale_by
    module procedure relax
  end interface
contains
  subroutine relax(field, weight)
    real(8), intent(inout) :: field(:)
    real(8), intent(in) :: weight
  end subroutine
end module

program wrong_arguments
  use solver
  implicit none
  real(8) :: u(9)
  call relax(u, 0.5) ! <- real(4)
  call relax(u) ! <- missing
  call relax(u, wieght=1d0) ! <- weight
  call relax(2*u, 1d0) ! <- not a variable
  call scale_by(u, 1) ! <- no specific
  u(1) = sqrt(2) ! <- real or complex
  u(1) = sum(u, 2) ! <- between 1 and 1
  call by_shape(u) ! <- explicit interface
  call by_address(u) ! <- integer(4)
end program

subroutine by_shape(field)
  real(8) :: field(:)
end subroutine

subroutine by_address(words)
  integer :: words(*)
end subroutine

subroutine on_the_device(a)
  use refused_library
  real :: a(9)
  !$acc routine(half) seq
  !$acc parallel loop
  do i = 1, 9
    a(i) = half(a(i)) ! <- a module that gfortran compiled
  end do
end subroutine

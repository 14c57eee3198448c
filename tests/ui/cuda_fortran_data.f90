module tables
  real, device :: table(10) ! <- device
end module

subroutine on_the_host(a, b)
  real, device :: a(:)
  real :: b(size(a))
  b = a ! <- host code
  call launch(a)
end subroutine

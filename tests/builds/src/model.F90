#if !defined(__ACCC__) || !defined(__GFORTRAN__) || __GNUC__ < 10
#error another compiler
#endif

! Its first kernel needs nothing of other files, and its second a routine and a variable.
integer(c_int) function model_total(n) bind(c)
  use, intrinsic :: iso_c_binding, only: c_int
  use grid
  implicit none
  integer(c_int), value :: n
  integer :: cells(n), i, total
  scale = 3
  !$acc update device(scale)
  !$acc parallel loop
  do i = 1, n
    cells(i) = i
  end do
  total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, n
    total = total + weight(cells(i))
  end do
  model_total = total
end function

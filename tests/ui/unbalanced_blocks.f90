! A block that is never ended is reported where it opens.
subroutine loop_never_ended(field)
  real :: field(9)
  if (field(1) > 0) then
    do i = 1, 9 ! <- end do
      field(i) = 0
  end if
end subroutine

subroutine region_never_ended(field)
  real :: field(9)
  !$acc data copyout(field) ! <- end data
  field = 0
end subroutine

subroutine ends_that_do_not_match
  rows: do
  end do columns ! <- rows
  !$acc end kernels ! <- kernels
  do 10 i = 1, 2 ! <- label 10
end function ! <- end subroutine

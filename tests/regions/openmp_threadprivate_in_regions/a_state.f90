module state
  implicit none
  integer :: offset = 0
  !$omp threadprivate(offset)
  !$acc declare create(offset)
contains
  pure integer function shifted(i)
    !$acc routine seq
    integer, intent(in) :: i
    shifted = i + offset
  end function
end module

! flags: -fopenmp
subroutine unknown(a)
  real :: a(9)
  !$omp parallel allocate(a) ! <- clause `allocate`
  !$omp cancel parallel ! <- directive `cancel`
  !$omp end parallel
  !$omp parallel do ! <- followed by a `do` loop
  !$acc parallel loop
  do i = 1, 9
  end do
end subroutine

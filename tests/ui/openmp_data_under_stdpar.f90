! flags: -stdpar
subroutine resident(a)
  real :: a(9)
  !$omp target enter data map(to: a) ! <- comments here
  do concurrent (i = 1:9)
    a(i) = 0
  end do
end subroutine

! flags: -fopenmp
subroutine few(a, b, order, n)
  use omp_lib
  integer :: a(n), b(n), order(n)
  !$omp target ! <- one team
  !$omp parallel do
  do i = 1, n
    a(i) = 0
  end do
  !$omp parallel do
  do i = 1, n
    b(i) = 0
  end do
  !$omp end target
  !$omp target teams distribute parallel do ! <- one team of one thread
  do i = 1, n
    a(i) = omp_get_team_num()
  end do
  !$omp target teams distribute parallel do num_teams(4) ! <- each team has one thread
  do i = 1, n
    a(i) = omp_get_thread_num()
  end do
  !$omp target parallel ! <- one team
  !$omp barrier
  !$omp do ! <- stays sequential
  do i = 1, n
    a(order(i)) = i
  end do
  !$omp end target parallel
end subroutine

subroutine twice(a, n)
  !$omp declare target
  real :: a(n)
  !$omp parallel do ! <- one thread everywhere
  do i = 1, n
    a(i) = 2*a(i)
  end do
end subroutine

! Several reductions at once, of mixed types, under a mask.
module moments_kernel
  use bench_support, only: dp
  implicit none
contains
  subroutine summarise(field, is_sea, cells, total, squares, lowest, highest)
    real(dp), intent(in) :: field(:, :, :)
    logical, intent(in) :: is_sea(:, :)
    integer, intent(out) :: cells
    real(dp), intent(out) :: total, squares, lowest, highest
    integer :: i, j, k
    cells = 0; total = 0; squares = 0; lowest = huge(total); highest = -huge(total)
    !$acc parallel loop collapse(3) default(present) reduction(+:cells, total, squares) reduction(min:lowest) &
    !$acc reduction(max:highest)
    !$omp parallel do collapse(2) reduction(+:cells, total, squares) reduction(min:lowest) reduction(max:highest)
    do k = 1, size(field, 3)
      do j = 1, size(field, 2)
        !$omp simd reduction(+:cells, total, squares) reduction(min:lowest) reduction(max:highest)
        do i = 1, size(field, 1)
          if (is_sea(i, j)) then
            cells = cells + 1
            total = total + field(i, j, k)
            squares = squares + field(i, j, k)**2
            lowest = min(lowest, field(i, j, k))
            highest = max(highest, field(i, j, k))
          end if
        end do
      end do
    end do
  end subroutine
end module

program moments
  use bench_support
  use moments_kernel
  implicit none
  real(dp), allocatable :: field(:, :, :)
  logical, allocatable :: is_sea(:, :)
  real(dp) :: start, best, total, squares, lowest, highest
  integer :: n, repetition, cells, i

  n = problem_size(256)
  field = reshape([(real(mod(i, 37), dp), i = 1, 30*n*n)], [n, n, 30])
  is_sea = reshape([(mod(i/5, 7) > 1, i = 1, n*n)], [n, n])
  best = huge(best)
  !$acc data copyin(field, is_sea)
  do repetition = 1, 20
    start = now()
    call summarise(field, is_sea, cells, total, squares, lowest, highest)
    best = min(best, now() - start)
  end do
  !$acc end data
  call report(best, cells + total + squares + lowest + highest)
end program

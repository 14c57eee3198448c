! Two-stream radiation: a sweep down and a sweep up each column for every band, with automatic private arrays.
module radiation_kernel
  use bench_support, only: dp
  implicit none
contains
  subroutine transfer(n, levels, bands, depth, heating)
    integer, intent(in) :: n, levels, bands
    real(dp), intent(in) :: depth(n, levels)
    real(dp), intent(out) :: heating(n, levels)
    real(dp) :: passes(levels), down(0:levels), up
    integer :: i, k, band
    !$acc parallel loop gang vector private(passes, down) present(depth, heating)
    !$omp parallel do private(passes, down, up)
    do i = 1, n
      heating(i, :) = 0
      do band = 1, bands
        down(0) = 100.0_dp/band
        do k = 1, levels
          passes(k) = exp(-band*depth(i, k))
          down(k) = down(k - 1)*passes(k)
        end do
        up = 0.3_dp*down(levels)
        do k = levels, 1, -1
          heating(i, k) = heating(i, k) + (down(k - 1) + up)*(1 - passes(k))
          up = up*passes(k)
        end do
      end do
    end do
  end subroutine
end module

program radiation
  use bench_support
  use radiation_kernel
  implicit none
  integer, parameter :: levels = 50
  real(dp), allocatable :: depth(:, :), heating(:, :)
  real(dp) :: start, best
  integer :: n, repetition, i

  n = problem_size(10000)
  depth = reshape([(0.001_dp*mod(i, 19), i = 1, n*levels)], [n, levels])
  allocate (heating(n, levels))
  best = huge(best)
  !$acc data copyin(depth) copyout(heating)
  do repetition = 1, 10
    start = now()
    call transfer(n, levels, 8, depth, heating)
    best = min(best, now() - start)
  end do
  !$acc end data
  call report(best, sum(heating))
end program

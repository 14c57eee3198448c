! Maxwell's equations on a staggered grid: two loop nests of a kernels region, in single precision, many times over.
module fdtd_kernel
  implicit none
contains
  subroutine advance(n, ex, ey, hz, loss)
    integer, intent(in) :: n
    real, intent(inout) :: ex(:, :), ey(:, :), hz(:, :)
    real, intent(in) :: loss(:, :)
    integer :: i, j
    !$acc kernels default(present)
    !$omp parallel do
    do j = 2, n
      !$omp simd
      do i = 2, n
        ex(i, j) = loss(i, j)*ex(i, j) + 0.5*(hz(i, j) - hz(i, j - 1))
        ey(i, j) = loss(i, j)*ey(i, j) - 0.5*(hz(i, j) - hz(i - 1, j))
      end do
    end do
    !$omp parallel do
    do j = 1, n - 1
      !$omp simd
      do i = 1, n - 1
        hz(i, j) = hz(i, j) + 0.5*(ex(i, j + 1) - ex(i, j) - ey(i + 1, j) + ey(i, j))
      end do
    end do
    !$acc end kernels
  end subroutine
end module

program fdtd
  use bench_support
  use fdtd_kernel
  implicit none
  real, allocatable :: ex(:, :), ey(:, :), hz(:, :), loss(:, :)
  real(dp) :: start, best
  integer :: n, repetition, step

  n = problem_size(300)
  allocate (ex(n, n), ey(n, n), hz(n, n), loss(n, n))
  loss = 1
  loss(:, n/2:) = 0.5
  best = huge(best)
  do repetition = 1, 10
    ex = 0; ey = 0; hz = 1
    hz(n/3, n/3) = 2
    !$acc data copyin(ex, ey, loss) copy(hz)
    start = now()
    do step = 1, 50
      call advance(n, ex, ey, hz, loss)
    end do
    best = min(best, now() - start)
    !$acc end data
  end do
  ! Rounded, because single precision differs from one compiler to the next in its last digits.
  call report(best, anint(100*sum(real(hz - 1, dp)**2)))
end program

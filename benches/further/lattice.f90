! A lattice Boltzmann step: nine populations in a private array, streamed in and relaxed.
module lattice_kernel
  use bench_support, only: dp
  implicit none
  integer, parameter :: cx(9) = [0, 1, 0, -1, 0, 1, -1, -1, 1], cy(9) = [0, 0, 1, 0, -1, 1, 1, -1, -1]
  real(dp), parameter :: weight(9) = [16, 4, 4, 4, 4, 1, 1, 1, 1]/36.0_dp
contains
  subroutine collide(n, old, new)
    integer, intent(in) :: n
    real(dp), intent(in) :: old(0:n + 1, 0:n + 1, 9)
    real(dp), intent(inout) :: new(0:n + 1, 0:n + 1, 9)
    real(dp) :: f(9), density, u, v, along
    integer :: i, j, q
    !$acc parallel loop collapse(2) private(f) present(old, new)
    !$omp parallel do private(f, density, u, v, along)
    do j = 1, n
      !$omp simd private(f, density, u, v, along)
      do i = 1, n
        do q = 1, 9
          f(q) = old(i - cx(q), j - cy(q), q)
        end do
        density = sum(f)
        u = sum(cx*f)/density
        v = sum(cy*f)/density
        do q = 1, 9
          along = 3*(cx(q)*u + cy(q)*v)
          new(i, j, q) = 0.4_dp*f(q) + 0.6_dp*weight(q)*density*(1 + along + along**2/2 - 1.5_dp*(u*u + v*v))
        end do
      end do
    end do
  end subroutine
end module

program lattice
  use bench_support
  use lattice_kernel
  implicit none
  real(dp), allocatable :: f(:, :, :), g(:, :, :)
  real(dp) :: start, best
  integer :: n, repetition, q

  n = problem_size(400)
  allocate (f(0:n + 1, 0:n + 1, 9))
  do q = 1, 9
    f(:, :, q) = weight(q)
    f(n/4:n/2, n/4:n/2, q) = 1.1_dp*weight(q)
  end do
  g = f
  best = huge(best)
  !$acc data copy(f) copyin(g)
  do repetition = 1, 20
    start = now()
    call collide(n, f, g)
    call collide(n, g, f)
    best = min(best, now() - start)
  end do
  !$acc end data
  call report(best, sum(f**2))
end program

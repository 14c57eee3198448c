! The nearest of some centres for each point, and a count of each centre's points.
module kmeans_kernel
  use bench_support, only: dp
  implicit none
contains
  subroutine assign(points, centres, nearest, members)
    real(dp), intent(in) :: points(:, :), centres(:, :)
    integer, intent(out) :: nearest(:), members(:)
    real(dp) :: distance, least
    integer :: i, c, d, chosen
    members = 0
    !$acc parallel loop copyin(points, centres) copyout(nearest) copy(members)
    !$omp parallel do private(distance, least, chosen)
    do i = 1, size(points, 1)
      least = huge(least)
      chosen = 0
      do c = 1, size(centres, 1)
        distance = 0
        do d = 1, size(points, 2)
          distance = distance + (points(i, d) - centres(c, d))**2
        end do
        if (distance < least) then
          least = distance
          chosen = c
        end if
      end do
      nearest(i) = chosen
      !$acc atomic update
      !$omp atomic update
      members(chosen) = members(chosen) + 1
    end do
  end subroutine
end module

program kmeans
  use bench_support
  use kmeans_kernel
  implicit none
  integer, parameter :: dimensions = 12, clusters = 24
  real(dp), allocatable :: points(:, :), centres(:, :)
  integer, allocatable :: nearest(:), members(:)
  real(dp) :: start, best
  integer :: n, repetition, i, d

  n = problem_size(100000)
  allocate (points(n, dimensions), centres(clusters, dimensions), nearest(n), members(clusters))
  do d = 1, dimensions
    points(:, d) = [(mod(i*(d + 2), 29), i = 1, n)]
    centres(:, d) = [(mod(i*(d + 6), 31), i = 1, clusters)]
  end do
  best = huge(best)
  do repetition = 1, 10
    start = now()
    call assign(points, centres, nearest, members)
    best = min(best, now() - start)
  end do
  call report(best, sum(nearest) + sum(real(members, dp)**2))
end program

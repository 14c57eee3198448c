! flags: -fopenmp
! The threads share the elements of array statements, which keep their meaning.
program workshare
  use omp_lib
  implicit none
  integer, parameter :: n = 30000
  integer :: a(n), b(n), wide(n, 2), tall(3, n), total, largest, i
  integer, allocatable :: grown(:)
  real(8) :: mean

  b = [(i, i = 1, n)]
  !$omp parallel num_threads(3)
  !$omp workshare
  a = 2*b
  a(2:) = a(:n - 1)
  total = sum(mod(a, 7))
  largest = maxval(a, mask=b < 20000)
  mean = sum(real(b, 8))/n
  grown = a + 1
  where (mod(b, 2) == 0)
    grown = 0
  elsewhere
    grown = grown + 1
  end where
  forall (i = 1:n) wide(i, :) = [i, -i]
  forall (i = 2:n) wide(i, :) = wide(i - 1, :)
  tall = spread(b, 1, 3)
  !$omp atomic
  total = total + 1
  !$omp end workshare
  !$omp end parallel
  if (a(1) /= 2 .or. any(a(2:) /= 2*b(:n - 1))) error stop 1
  if (total /= sum(mod(a, 7)) + 1 .or. largest /= 39996 .or. mean /= 15000.5d0) error stop 2
  if (any(grown /= merge(0, a + 2, mod(b, 2) == 0))) error stop 3
  if (any(wide(2:, 1) /= b(:n - 1)) .or. any(wide(2:, 2) /= -b(:n - 1))) error stop 4
  if (any(tall(3, :) /= b)) error stop 5
  call with_optional()
  print *, 'ok'
contains
  subroutine with_optional(extra)
    integer, optional :: extra
    !$omp parallel workshare
    total = merge(extra, 5, present(extra))
    !$omp end parallel workshare
    if (total /= 5) error stop 6
  end subroutine
end program

! Loops that the multicore back end rearranges: a vector loop around sequential ones, whose last strip is short; the
! same with private arrays, which a whole strip then has side by side; and atomic sums that nobody reads.
module tuned
  implicit none
contains
  subroutine running_sums(n, levels, a, sums, last)
    integer, intent(in) :: n, levels
    real(8), intent(in) :: a(n, levels)
    real(8), intent(out) :: sums(n, levels), last(n)
    real(8) :: total, offset
    integer :: i, k, pass
    !$acc parallel loop gang vector private(total, offset) copyin(a) copyout(sums, last)
    do i = n, 1, -1
      offset = a(i, 1)
      do pass = 1, 2
        total = offset*pass
        do k = 1, levels
          if (a(i, k) > 1) total = total + a(i, k)
          sums(i, k) = total - offset
        end do
      end do
      last(i) = total + k
    end do
  end subroutine

  subroutine reversed_sums(n, levels, a, sums)
    integer, intent(in) :: n, levels
    real(8), intent(in) :: a(n, levels)
    real(8), intent(out) :: sums(n, levels)
    real(8) :: below(0:levels)
    integer(2) :: order(2, 400)
    integer :: i, k
    !$acc parallel loop gang vector private(below, order) copyin(a) copyout(sums)
    do i = 1, n
      below(0) = i
      do k = 1, levels
        below(k) = below(k - 1) + a(i, k)
        order(1 + mod(i, 2), k) = int(levels + 1 - k, 2)
      end do
      do k = 1, levels
        sums(i, k) = below(order(1 + mod(i, 2), k))
      end do
    end do
  end subroutine

  subroutine tally(n, counts, weights)
    integer, intent(in) :: n
    integer, intent(inout) :: counts(-3:13)
    real, intent(inout) :: weights(7)
    integer :: i
    !$acc parallel loop copy(counts(0:9), weights)
    do i = 1, n
      !$acc atomic
      counts(mod(i, 10)) = counts(mod(i, 10)) - 1
      !$acc atomic
      weights(1 + mod(i, 5)) = weights(1 + mod(i, 5)) + 0.5
    end do
  end subroutine
end module

program multicore_tuned_loops
  use tuned
  implicit none
  integer, parameter :: n = 1301, levels = 7
  real(8) :: a(n, levels), sums(n, levels), last(n), total
  integer :: counts(-3:13), i, k
  real :: weights(7)

  a = reshape([(mod(i*i, 5), i = 1, n*levels)], shape(a))
  call running_sums(n, levels, a, sums, last)
  do i = 1, n
    total = 2*a(i, 1)
    do k = 1, levels
      if (a(i, k) > 1) total = total + a(i, k)
      if (sums(i, k) /= total - a(i, 1)) error stop 1
    end do
    if (last(i) /= total + levels + 1) error stop 2
  end do

  call reversed_sums(n, levels, a, sums)
  do k = 1, levels
    if (any(sums(:, k) /= [(i + sum(a(i, :levels + 1 - k)), i = 1, n)])) error stop 5
  end do

  counts = 5
  weights = 1
  call tally(20000, counts, weights)
  if (any(counts(0:9) /= -1995) .or. any(counts(:-1) /= 5) .or. any(counts(10:) /= 5)) error stop 3
  if (any(weights /= [2001, 2001, 2001, 2001, 2001, 1, 1])) error stop 4
  print '(a)', 'ok'
end program

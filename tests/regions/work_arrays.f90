! Work arrays whose elements are set and then used, and some whose earlier values matter.
program work_arrays
  implicit none
  integer, parameter :: n = 37
  integer :: a(n, 3), expected(n), i
  a = reshape([(mod(5*i, 11), i = 1, 3*n)], shape(a))
  expected = a(:, 1)
  call step(n, a)
  if (any(a(:, 1) /= min(2*expected, 9) + expected)) error stop 1
  if (any(a(:, 2) /= 6*[(i, i = 1, n)])) error stop 2
  if (any(a(:, 3) /= merge(3, 1, expected > 4) + 3)) error stop 3
  print '(a)', 'ok'
contains
  subroutine step(n, a)
    integer :: n, a(n, 3), scratch(n), carried(n), masked(n), last(n), first(n), i, turn
    first = a(:, 1)
    !$acc kernels
    scratch = 2*a(:, 1)
    where (scratch > 9) scratch = 9
    a(:, 1) = a(:, 1) + scratch
    !$acc end kernels
    do turn = 1, 3
      !$acc kernels
      do i = 1, n
        if (turn == 1) carried(i) = 0
        carried(i) = carried(i) + turn*i
        a(i, 2) = carried(i)
      end do
      !$acc end kernels
      !$acc kernels
      where (first > 4 .or. turn == 1) masked = turn
      a(:, 3) = masked
      last = turn
      !$acc end kernels
    end do
    a(:, 3) = a(:, 3) + last
  end subroutine
end program

! Only the outer loops are marked. An inner one takes the lanes where that changes no result, and otherwise keeps its order.
program inner_loops_without_directives
  implicit none
  integer, parameter :: n = 150, m = 7
  real :: a(n, m), b(n, m), sums(m), largest(m), last(m), row(n), total, most, t
  integer :: i, j, k

  a = reshape([(mod(i, 11), i = 1, n*m)], [n, m])
  !$acc parallel loop private(row)
  do j = 1, m
    do i = 1, n
      t = a(i, j) + j
      row(i) = t
    end do
    last(j) = t + i
    most = 0
    do i = 1, n
      b(i, j) = row(n + 1 - i)
      most = max(most, row(i))
    end do
    largest(j) = most
  end do
  if (any(b /= a(n:1:-1, :) + spread([(j, j = 1, m)], 1, n))) error stop 1
  if (any(largest /= [(10 + j, j = 1, m)]) .or. any(last /= b(1, :) + n + 1)) error stop 2

  ! In order, each 1 is lost beside the first term.
  a = 1
  a(1, :) = 2.0**25
  !$acc parallel loop gang
  do j = 1, m
    total = 0
    do i = 1, n
      total = total + a(i, j)
    end do
    sums(j) = total
    b(:, j) = j
    do i = 2, n
      b(i, j) = b(i - 1, j) + a(i, j)
    end do
  end do
  if (any(sums /= 2.0**25) .or. any(b(n, :) /= [(j + n - 1, j = 1, m)])) error stop 3

  ! Bounds that lie a constant apart, in either direction or the wrong way round.
  !$acc kernels
  do j = 1, m
    do i = 2, n - 1
      total = 0
      do k = i - 1, i + 1
        total = total + k
      end do
      do k = i + 2, i - 3, -2
        total = total + 10*k
      end do
      do k = i + 1, i, 2
        total = -1
      end do
      b(i, j) = total
    end do
  end do
  !$acc end kernels
  if (any(b(2:n - 1, :) /= spread([(33*i, i = 2, n - 1)], 2, m))) error stop 4
  print '(a)', 'ok'
end program

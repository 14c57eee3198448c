! Boxes in which each thread takes several points, with sizes that divide by nothing.
program long_boxes
  implicit none
  integer, allocatable :: u(:, :, :), v(:, :, :), w(:, :, :)
  integer :: i, j, k, n, total, whole, part, both, weighted

  n = 47 + command_argument_count()
  allocate (u(0:n + 1, 0:n + 2, -1:n + 3), v(n, n + 1, n + 2), w(n, n + 1, n + 2))
  u = reshape([(mod(i*13, 101), i=1, size(u))], shape(u))
  w = u(1:n, 1:n + 1, -1:n) + 2*u(1:n, 1:n + 1, 0:n + 1) + 3*u(1:n, 1:n + 1, 1:n + 2) - u(2:, 1:n + 1, 1:n + 2)
  total = 0
  !$acc parallel loop collapse(3) reduction(+:total)
  do k = n + 2, 1, -1
    do j = 1, n + 1
      do i = 1, n
        v(i, j, k) = 2*u(i, j, k - 1) + 3*u(i, j, k) + u(i, j, k - 2) - u(i + 1, j, k)
        if (k == n) total = total + v(i, j, k)
      end do
    end do
  end do
  if (any(v /= w) .or. total /= sum(w(:, :, n))) error stop 1

  weighted = 0
  !$acc kernels
  whole = sum(u)
  part = sum(u(:, 1:, :))
  both = sum(v - u(1:n, 1:n + 1, 1:n + 2))
  do k = 1, n + 2
    do j = 1, n + 1
      do i = 1, n
        weighted = weighted + i*v(i, j, k)
      end do
    end do
  end do
  !$acc end kernels
  if (whole /= sum(u) .or. part /= sum(u(:, 1:, :)) .or. both /= sum(w - u(1:n, 1:n + 1, 1:n + 2))) error stop 2
  if (weighted /= sum([(i*sum(w(i, :, :)), i=1, n)])) error stop 3
  print '(a)', 'ok'
end program

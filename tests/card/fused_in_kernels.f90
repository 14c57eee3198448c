! Neighbouring loops of `kernels`. Only those of the first two can share a launch.
module steps
  implicit none
contains
  subroutine array_syntax(m, n, a, b)
    integer :: m, n, a(m, n), b(m, n)
    !$acc kernels
    b = a + 1
    a = 2*b
    !$acc end kernels
  end subroutine

  subroutine pointwise(m, n, a, b, c, total)
    integer :: m, n, i, j, a(m, n), b(m, n), c(m, n), total
    !$acc kernels
    do j = 1, n
      do i = 1, m
        c(i, j) = a(i, j)
      end do
    end do
    do j = 1, n
      do i = 1, m
        c(i, j) = c(i, j) + b(i, j)
        total = total + c(i, j)
      end do
    end do
    !$acc end kernels
  end subroutine

  subroutine shifted(n, a, b)
    integer :: n, i, a(n + 1), b(n)
    !$acc kernels
    do i = 1, n
      b(i) = a(i + 1)
    end do
    do i = 1, n
      a(i) = b(i)
    end do
    !$acc end kernels
  end subroutine

  ! Every column reads the same elements of `row`.
  subroutine broadcast(m, n, row, a)
    integer :: m, n, i, j, row(m), a(m, n)
    !$acc kernels
    !$acc loop independent collapse(2)
    do j = 1, n
      do i = 1, m
        a(i, j) = row(i)
      end do
    end do
    !$acc loop independent collapse(2)
    do j = 1, n
      do i = 1, m
        if (j == 1) row(i) = 0
      end do
    end do
    !$acc end kernels
  end subroutine

  subroutine summed_first(n, a, total)
    integer :: n, i, a(n), total
    !$acc kernels
    do i = 1, n
      total = total + a(i)
    end do
    do i = 1, n
      a(i) = total
    end do
    !$acc end kernels
  end subroutine

  subroutine aliased(n, p, q, r)
    integer :: n, i, r(n)
    integer, pointer, contiguous :: p(:), q(:)
    !$acc kernels
    !$acc loop independent
    do i = 1, n
      p(i) = i
    end do
    !$acc loop independent
    do i = 1, n
      r(i) = q(n + 1 - i)
    end do
    !$acc end kernels
  end subroutine
end module

program fused_in_kernels
  use steps
  implicit none
  integer, parameter :: m = 50, n = 13
  integer :: a(m, n), b(m, n), c(m, n), first(m, n), row(m), total, i
  integer, pointer, contiguous :: p(:)

  first = reshape([(i, i = 1, m*n)], [m, n])
  a = first; total = 0
  call array_syntax(m, n, a, b)
  call pointwise(m, n, a, b, c, total)
  if (any(c /= 3*(first + 1)) .or. any(a /= 2*b) .or. total /= sum(c)) error stop 1
  a = first
  call shifted(m*n - 1, a, b)
  if (any(a /= min(first + 1, m*n))) error stop 2
  row = first(:, 1)
  call broadcast(m, n, row, a)
  if (any(a /= spread(first(:, 1), 2, n)) .or. any(row /= 0)) error stop 3
  a = first; total = 0
  call summed_first(m*n, a, total)
  if (any(a /= sum(first))) error stop 4
  allocate(p(m*n), source=0)
  call aliased(m*n, p, p, a)
  if (any(a /= m*n + 1 - first)) error stop 5
  print '(a)', 'ok'
end program

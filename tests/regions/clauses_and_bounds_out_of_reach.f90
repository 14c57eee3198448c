! A clause of another region shares no scalar, and the bounds of an inner loop are read only if it is reached.
program clauses_and_bounds_out_of_reach
  implicit none
  type block
    integer :: n
    integer, pointer :: far => null()
  end type
  type(block) :: idle
  integer :: d(100, 7), w(100), i
  integer, allocatable :: counts(:)
  type(block), pointer :: p => null()
  d = reshape([(i, i = 1, 700)], shape(d))
  call temporary(100, 7)
  if (any(w /= d(:, 7))) error stop 1
  w = 0
  call in_kernels(100, 7, command_argument_count())
  if (any(w /= d(:, 7))) error stop 3
  d = 0
  call fill(0)
  allocate (p, source=block(5))
  counts = [3]
  call fill(2)
  if (sum(d) /= 2*(3 + 5 + 5)) error stop 2
  print '(a)', 'ok'
contains
  subroutine temporary(n, m)
    integer :: n, m, i, k, t
    !$acc parallel loop
    do i = 1, n
      do k = 1, m
        t = 2*d(i, k)
        d(i, k) = t
      end do
      if (m > 0) w(i) = t
    end do
    t = 0
    !$acc parallel loop reduction(+:t) copy(t)
    do i = 1, n
      t = t + w(i)
    end do
  end subroutine

  subroutine in_kernels(n, m, none)
    integer :: n, m, none, i, k, t
    !$acc kernels loop independent
    do i = 1, n
      do k = 1, m
        t = d(i, k)
      end do
      if (m > 0) w(i) = t
    end do
    !$acc data copy(t)
    !$acc kernels
    do k = 1, none
      do i = 1, idle%far
        d(i, k) = 0
      end do
    end do
    do i = 1, none
      do k = 1, p%n
        d(i, k) = 0
      end do
    end do
    !$acc end kernels
    !$acc end data
  end subroutine

  subroutine fill(blocks)
    integer :: blocks, i, j
    !$acc parallel loop
    do j = 1, blocks
      do i = 1, counts(1)
        d(i, j) = d(i, j) + 1
      end do
    end do
    !$acc parallel loop collapse(2)
    do j = 1, blocks
      do i = 1, p%n
        d(i, j) = d(i, j) + 1
      end do
    end do
    !$acc kernels
    do j = 1, blocks
      do i = 1, p%n
        d(i, j) = d(i, j) + 1
      end do
    end do
    !$acc end kernels
  end subroutine
end program

! Tiles that are read or written across their rows, and nests with a directive on the outer loop alone.
module nests
  implicit none
contains
  subroutine reads_across(m, n, a, b)
    integer :: m, n, i, j
    real(8) :: a(n, m), b(m, n)
    !$acc parallel loop tile(32, 8)
    do j = 1, n
      do i = 1, m
        b(i, j) = a(j, i)
      end do
    end do
  end subroutine

  subroutine writes_across(m, n, a, b, total)
    integer :: m, n, i, j
    real(8) :: a(n, m), b(m, n), total
    !$acc parallel loop tile(16, 16) reduction(+:total)
    do j = 1, n
      do i = 1, m
        a(j, i) = b(i, j) + b(m + 1 - i, j)
        total = total + b(i, j)
      end do
    end do
  end subroutine

  ! What is written, or read only under a condition, cannot be copied beforehand.
  subroutine not_copied(m, n, a, b, c)
    integer :: m, n, i, j
    real(8) :: a(n, m), b(m, n), c(n, 2)
    !$acc parallel loop tile(32, 8)
    do j = 1, n
      do i = 1, m
        a(j, i) = a(j, i) + 1
        b(i, j) = a(j, i)
        if (i <= 2) b(i, j) = c(j, i)
      end do
    end do
  end subroutine

  subroutine even_rows(m, n, a, b)
    integer :: m, n, i, j
    real(8) :: a(n, m), b(m, n)
    !$acc parallel loop tile(32, 16)
    do j = 1, n
      do i = 1, m
        b(i, j) = b(i, j) + a(j, i)
      end do
    end do
  end subroutine

  subroutine odd_rows(m, n, a, b)
    integer :: m, n, i, j
    real(8) :: a(n, m), b(m, n)
    !$acc parallel loop tile(24, 24)
    do j = 1, n
      do i = 1, m
        b(i, j) = b(i, j) + a(j, i)
      end do
    end do
  end subroutine

  subroutine narrow_rows(m, n, a, b)
    integer :: m, n, i, j
    real(8) :: a(n, m), b(m, n)
    !$acc parallel loop tile(4, 3) vector_length(96)
    do j = 1, n
      do i = 1, m
        b(i, j) = b(i, j) + a(j, i)
      end do
    end do
  end subroutine

  subroutine rows_of_workers(m, n, a, b)
    integer :: m, n, i, j
    real(8) :: a(n, m), b(m, n)
    !$acc parallel loop tile(8, 2) gang worker vector num_workers(3)
    do j = 1, n
      do i = 1, m
        b(i, j) = b(i, j) + a(j, i)
      end do
    end do
  end subroutine

  subroutine outer_only(n, a)
    integer :: n, a(n, n, n), i, j, k
    !$acc parallel loop
    do k = 1, n
      do j = 1, n
        do i = 1, n
          a(i, j, k) = i + j*k
        end do
      end do
    end do
  end subroutine

  subroutine carried_between(n, a)
    integer :: n, a(n, n, n), i, j, k
    !$acc parallel loop
    do k = 1, n
      do j = 2, n
        do i = 1, n
          a(i, j, k) = a(i, j, k) + a(i, j - 1, k)
        end do
      end do
    end do
  end subroutine

  ! Each gang reads whole columns of its own again.
  subroutine two_loops(m, n, a, b)
    integer :: m, n, i, j
    real(8) :: a(m, n), b(m, n)
    !$acc parallel
    !$acc loop
    do j = 1, n
      do i = 1, m
        b(i, j) = i + m*j
      end do
    end do
    !$acc loop
    do j = 1, n
      do i = 1, m
        a(i, j) = b(m + 1 - i, j)
      end do
    end do
    !$acc end parallel
  end subroutine
end module

program tiles_and_outer_loops
  use nests
  implicit none
  integer, parameter :: m = 70, n = 44, side = 20
  real(8) :: a(n, m), b(m, n), c(n, 2), total
  integer :: cube(side, side, side), i, j, k

  a = reshape([(i, i = 1, m*n)], shape(a))
  call reads_across(m, n, a, b)
  if (any(b /= transpose(a))) error stop 1
  total = 0
  call writes_across(m, n, a, b, total)
  if (any(a /= transpose(b + b(m:1:-1, :))) .or. total /= sum(b)) error stop 2
  c = -a(:, :2) - 1
  call not_copied(m, n, a, b, c)
  if (any(b(3:, :) /= transpose(a(:, 3:))) .or. any(b(:2, :) /= -transpose(a(:, :2)))) error stop 3
  call add_by_tiles(96, 96)
  call add_by_tiles(33, 17)
  call add_by_tiles(1, 5)
  call add_by_tiles(31, 1)
  call add_by_tiles(0, 3)

  call outer_only(side, cube)
  call carried_between(side, cube)
  do concurrent (i = 1:side, j = 1:side, k = 1:side)
    if (cube(i, j, k) /= i*j + k*j*(j + 1)/2) error stop 4
  end do
  call two_loops(m, n, a, b)
  if (any(reshape(a, [m, n]) /= b(m:1:-1, :))) error stop 5
  print '(a)', 'ok'
contains
  subroutine add_by_tiles(m, n)
    integer :: m, n
    real(8) :: a(n, m), b(m, n)
    a = reshape([(i, i = 1, m*n)], shape(a))
    b = 0
    call even_rows(m, n, a, b)
    call odd_rows(m, n, a, b)
    call narrow_rows(m, n, a, b)
    call rows_of_workers(m, n, a, b)
    if (any(b /= 4*transpose(a))) error stop 6
  end subroutine
end program

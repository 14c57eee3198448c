! Private arrays of gangs, workers and lanes whose size only the running program knows: small ones that fit in a
! GPU's shared memory, and large ones that do not.
module reversal
  implicit none
contains
  subroutine reverse_rows(a, n, rows, planes)
    integer, intent(in) :: n, rows, planes
    real(8), intent(inout) :: a(n, rows, planes)
    real(8) :: line(n)
    integer :: i, j, k
    !$acc data copy(a)
    !$acc parallel loop gang collapse(2) private(line)
    do k = 1, planes
      do j = 1, rows
        !$acc loop vector
        do i = 1, n
          line(i) = a(i, j, k)
        end do
        !$acc loop vector
        do i = 1, n
          a(i, j, k) = line(n + 1 - i) + 1
        end do
      end do
    end do
    !$acc parallel loop gang num_gangs(1) num_workers(2)
    do k = 1, planes
      !$acc loop worker private(line)
      do j = 1, rows
        !$acc loop vector
        do i = 1, n
          line(i) = a(i, j, k)
        end do
        !$acc loop vector
        do i = 1, n
          a(i, j, k) = line(n + 1 - i) + 1
        end do
      end do
    end do
    !$acc parallel loop gang vector collapse(2) private(line)
    do k = 1, planes
      do j = 1, rows
        line = a(:, j, k)
        a(:, j, k) = line(n:1:-1) + 1
      end do
    end do
    !$acc end data
  end subroutine
end module

program gpu_private_arrays_of_any_size
  use reversal
  implicit none
  integer, parameter :: rows = 5, planes = 2, lengths(3) = [1, 77, 9001]
  real(8), allocatable :: a(:, :, :), expected(:, :, :)
  integer :: round, n, i

  do round = 1, size(lengths)
    n = lengths(round)
    a = reshape([(real(i, 8), i = 1, n*rows*planes)], [n, rows, planes])
    expected = a(n:1:-1, :, :) + 3
    call reverse_rows(a, n, rows, planes)
    if (any(a /= expected)) error stop 1
  end do
  print '(a)', 'ok'
end program

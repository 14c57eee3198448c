! Sections passed to routines, automatic arrays and private arrays, each beside the same code on the host.
module columns
  implicit none
  type pair
    integer :: tag
    real(8) :: weight
  end type
contains
  subroutine sweep(n, from, to)
    !$acc routine seq
    integer, intent(in) :: n
    real(8), intent(in) :: from(n)
    real(8) :: to(n)
    integer :: k
    do k = 2, n
      to(k) = to(k) + from(k - 1)
    end do
  end subroutine

  subroutine reverse(q)
    !$acc routine seq
    real(8) :: q(:), w(size(q))
    integer :: k
    do k = 1, size(q)
      w(k) = q(k)
    end do
    if (q(1) < 0) return
    do k = 1, size(q)
      q(k) = w(size(q) + 1 - k)
    end do
  end subroutine

  subroutine padded(n, q)
    !$acc routine seq
    integer, value :: n
    real(8) :: q, w(n)
    integer :: k
    do k = 1, n, 1 + n/8
      w(k) = q + k
    end do
    q = w(1) + w(2 + n/8)
  end subroutine

  subroutine strided(m, n, t, q)
    integer :: m, n, i
    real(8) :: t(m, n), q(m, n)
    !$acc parallel loop
    do i = 1, m
      call sweep(n, t(i, :), q(i, n:1:-1))
    end do
  end subroutine

  subroutine planes(m, t, q)
    integer :: m, i
    real(8) :: t(m, 4, 5), q(m, 4, 5)
    !$acc parallel loop
    do i = 1, m
      call sweep(20, t(i, :, :), q(i, :, :))
    end do
  end subroutine

  ! No one stride leads through these elements.
  subroutine ragged(m, t, q)
    integer :: m, i
    real(8) :: t(m, 4, 5), q(m, 4, 5)
    !$acc parallel loop
    do i = 1, m
      call sweep(15, t(i, :3, :), q(i, 2:, :))
    end do
  end subroutine

  ! Only the copies keep the routine from reading what it has written.
  subroutine overlapping(m, n, q)
    integer :: m, n, i
    real(8) :: q(m, n)
    !$acc parallel loop
    do i = 1, m
      call sweep(n, q(i, :), q(i, :))
    end do
  end subroutine

  subroutine automatic(m, n, q)
    integer :: m, n, i
    real(8) :: q(m, n)
    !$acc parallel loop
    do i = 1, m
      call reverse(q(i, :))
    end do
  end subroutine

  subroutine sometimes(m, n, every, q)
    integer :: m, n, every, i
    real(8) :: q(m)
    !$acc parallel loop
    do i = 1, m
      if (mod(i, every) == 0) call padded(n, q(i))
    end do
  end subroutine

  subroutine by_given_gangs(m, n, gangs, q)
    integer :: m, n, gangs, i
    real(8) :: q(m)
    !$acc parallel loop num_gangs(gangs) vector_length(32)
    do i = 1, m
      call padded(n, q(i))
    end do
  end subroutine

  subroutine always(m, n, q)
    integer :: m, n, i
    real(8) :: q(m)
    !$acc parallel loop
    do i = 1, m
      call padded(n, q(i))
    end do
  end subroutine

  subroutine recurrence(m, n, t, q)
    integer :: m, n, i, k
    real(8) :: t(m, n), q(m, n)
    !$acc parallel loop gang vector
    do i = 1, m
      do k = 2, n
        q(i, k) = q(i, k - 1) + t(i, k) - t(i, k - 1)
      end do
    end do
  end subroutine

  ! The second store may change what the first has left.
  subroutine disturbed(m, n, at, q)
    integer :: m, n, at, i, k
    real(8) :: q(m, n)
    !$acc parallel loop gang vector
    do i = 1, m
      do k = 2, n
        q(i, k) = q(i, k - 1) + 1
        q(i, at) = i
      end do
    end do
  end subroutine

  subroutine uneven(m, q)
    integer :: m, i
    real(8) :: q(m)
    !$acc parallel loop
    do i = 1, m
      call padded(i + 2, q(i))
    end do
  end subroutine

  subroutine private_arrays(m, n, t, q)
    integer :: m, n, i, k
    real(8) :: t(m, n), q(m, n), own(n)
    type(pair) :: pairs(n)
    !$acc parallel loop gang vector private(own, pairs)
    do i = 1, m
      do k = 1, n
        own(k) = q(i, k)
        pairs(k)%tag = n + 1 - k
        pairs(k)%weight = t(i, k)
      end do
      call sweep(n, t(i, :), own)
      do k = 1, n
        q(i, k) = own(pairs(k)%tag) + pairs(k)%weight
      end do
    end do
  end subroutine

  ! An atomic takes an address, so this array stays in one piece.
  subroutine private_in_one_piece(m, n, q)
    integer :: m, n, i, k
    real(8) :: q(m, n), own(n)
    !$acc parallel loop gang vector private(own)
    do i = 1, m
      do k = 1, n
        own(k) = q(i, k)
      end do
      !$acc atomic
      own(2) = own(2) + 1
      do k = 1, n
        q(i, k) = own(k)
      end do
    end do
  end subroutine
end module

program columns_in_routines
  use columns
  implicit none
  integer, parameter :: m = 160, n = 20
  real(8) :: t(m, n), q(m, n), want(m, n), cube(m, 4, 5), other(m, 4, 5)
  integer :: i

  t = reshape([(mod(i*i, 97), i = 1, m*n)], [m, n])
  q = reshape([(mod(7*i, 89) - 9, i = 1, m*n)], [m, n])
  want = q
  call strided(m, n, t, q)
  want(:, :n - 1) = want(:, :n - 1) + t(:, n - 1:1:-1)
  call check(1)
  call planes(m, t, q)
  want(:, 2:) = want(:, 2:) + t(:, :n - 1)
  call check(2)
  call ragged(m, t, q)
  cube = reshape(want, shape(cube)); other = reshape(t, shape(other))
  do i = 1, m
    call sweep(15, other(i, :3, :), cube(i, 2:, :))
  end do
  want = reshape(cube, shape(want))
  call check(3)
  call overlapping(m, n, q)
  want(:, 2:) = want(:, 2:) + want(:, :n - 1)
  call check(4)
  call automatic(m, n, q)
  do i = 1, m
    if (want(i, 1) >= 0) want(i, :) = want(i, n:1:-1)
  end do
  call check(5)
  call sometimes(m, 40, 3, q)
  want(3::3, 1) = 2*want(3::3, 1) + 8
  call sometimes(m, 16000, 80, q)
  want(80::80, 1) = 2*want(80::80, 1) + 2003
  call sometimes(m, huge(1), m + 1, q)
  call always(0, huge(1), q)
  call by_given_gangs(m, 80, 3, q)
  call by_given_gangs(m, 80, 2100, q)
  want(:, 1) = 4*want(:, 1) + 39
  call check(6)
  call uneven(m, q)
  want(:, 1) = 2*want(:, 1) + [(3 + (i + 2)/8, i = 1, m)]
  call check(7)
  call private_arrays(m, n, t, q)
  want(:, 2:) = want(:, 2:) + t(:, :n - 1)
  want = want(:, n:1:-1) + t
  call check(8)
  call private_in_one_piece(m, n, q)
  want(:, 2) = want(:, 2) + 1
  call check(9)
  call recurrence(m, n, t, q)
  want = spread(want(:, 1) - t(:, 1), 2, n) + t
  call check(10)
  call disturbed(m, n, 2, q)
  want(:, 2:) = spread([(i, i = 1, m)], 2, n - 1) + spread([(i, i = 0, n - 2)], 1, m)
  call check(11)
  print '(a)', 'ok'
contains
  subroutine check(step)
    integer :: step
    if (any(q /= want)) error stop step
  end subroutine
end program

! Gaussian elimination, a matrix to each gang. Lanes read what other lanes, and the code between the loops, wrote just
! before, so this is wrong on a GPU as soon as one barrier or broadcast is missing.
program gpu_lanes_talk_through_memory
  implicit none
  integer, parameter :: n = 70, systems = 3
  real(8) :: a(n, n, systems), b(n, systems), pivot, factor, known
  integer :: s, i, j, k, steps(systems), ticket, counter

  do s = 1, systems
    do j = 1, n
      do i = 1, n
        a(i, j, s) = merge(2*n + s, mod(i*j + s, 3) - 1, i == j)
      end do
    end do
    ! The solution is 1, 2, ..., n. A row of the matrix is a(:, row, s).
    do j = 1, n
      b(j, s) = sum([(i*a(i, j, s), i = 1, n)])
    end do
  end do

  counter = 0
  !$acc parallel loop gang num_workers(3) private(pivot, known, ticket) copy(a, b, counter) copyout(steps)
  do s = 1, systems
    k = 0
    do while (k < n)
      k = k + 1
      pivot = a(k, k, s)
      b(k, s) = b(k, s)/pivot
      !$acc loop vector
      do i = k, n
        a(i, k, s) = a(i, k, s)/pivot
      end do
      !$acc loop worker private(factor)
      do j = k + 1, n
        factor = a(k, j, s)
        b(j, s) = b(j, s) - factor*b(k, s)
        !$acc loop vector
        do i = k, n
          a(i, j, s) = a(i, j, s) - factor*a(i, k, s)
        end do
      end do
    end do
    do k = n, 2, -1
      known = b(k, s)
      if (known == 0) exit
      !$acc loop vector
      do j = 1, k - 1
        b(j, s) = b(j, s) - a(k, j, s)*known
      end do
    end do
    ! One lane draws the ticket, and all must see it.
    !$acc atomic capture
    counter = counter + 1
    ticket = counter
    !$acc end atomic
    !$acc loop vector
    do i = 1, n
      a(i, 1, s) = ticket
    end do
    steps(s) = ticket
  end do

  do s = 1, systems
    if (maxval(abs(b(:, s) - [(i, i = 1, n)])) > 1d-9) error stop 1
    if (any(a(:, 1, s) /= steps(s))) error stop 2
  end do
  if (counter /= systems .or. sum(steps) /= systems*(systems + 1)/2) error stop 3
  print '(a)', 'ok'
end program

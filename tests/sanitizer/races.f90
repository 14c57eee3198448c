! Iterations of a parallel loop in conflict.
program races
  implicit none
  integer, parameter :: n = 100
  integer :: a(n), b(n, n), bins(4), row(n), i, j

  a = 1; b = 1; bins = 0
  !$acc parallel loop
  do i = 2, n
    a(i) = a(i - 1) + 1 ! <- 'a(2)', which another iteration writes
  end do

  !$acc parallel loop
  do i = 1, n
    j = mod(i, 4) + 1
    bins(j) = bins(j) + 1 ! <- 'bins(2)'
  end do

  ! An atomic update does not protect a plain read.
  !$acc parallel loop
  do i = 1, n
    a(i) = bins(1) ! <- 'bins(1)'
    !$acc atomic
    bins(1) = bins(1) + 1
  end do

  ! A work array that should be private.
  !$acc parallel loop gang
  do j = 1, n
    row(1) = j ! <- 'row(1)'
    b(1, j) = row(1)
  end do

  ! It is private to the gang, but not to its lanes.
  !$acc parallel loop gang private(row)
  do j = 1, n
    row(1) = 0
    !$acc loop vector
    do i = 1, n
      row(1) = row(1) + b(i, j) ! <- the private 'row'
    end do
    a(j) = row(1)
  end do

  ! No barrier stands between two gang loops.
  !$acc parallel num_gangs(4)
  !$acc loop gang
  do i = 1, n
    a(i) = -i ! <- which another gang reads
  end do
  !$acc loop gang
  do i = 1, n
    b(i, 1) = a(n + 1 - i) ! <- which another gang writes
  end do
  !$acc end parallel
end program

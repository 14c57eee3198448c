! Small private arrays and scalars that pass from level to level, or live within one, against the same loop on the host.
program private_state_down_columns
  implicit none
  integer, parameter :: n = 1100, levels = 9
  integer :: a(n, levels), expected(n, levels), i, last
  a = reshape([(mod(7*i, 31), i = 1, n*levels)], shape(a))
  expected = a
  last = levels + command_argument_count()
  do i = 1, n
    call column(expected, i, last)
  end do
  !$acc parallel loop gang vector copy(a)
  do i = 1, n
    call column(a, i, last)
  end do
  if (any(a /= expected)) error stop 1
  print '(a)', 'ok'
contains
  subroutine column(a, i, last)
    !$acc routine seq
    integer :: a(n, levels), i, last
    integer :: k, m, ring(0:1), species(3), matrix(3, 3), seldom, either, picked(4)
    ring = [i, 1]
    species = [1, 2, 3]
    picked = 5
    seldom = -1
    do k = 1, last
      matrix = 0
      do m = 1, 3
        matrix(m, 4 - m) = species(m) + a(i, k)
      end do
      if (mod(a(i, k), 5) == 0) seldom = k
      if (a(i, k) > 15) then
        either = matrix(1, 3)
        species(2) = mod(species(2) + either, 17)
      else
        either = matrix(2, 2) - matrix(1, 1)
      end if
      picked(1 + mod(a(i, k), 4)) = k
      ring(mod(k, 2)) = mod(ring(1 - mod(k, 2)) + either, 101)
      a(i, k) = a(i, k)*3 + ring(0) + either + sum_of(seldom, species(3))
    end do
    species(1) = picked(2) + picked(4)
    do k = last, 1, -1
      a(i, k) = a(i, k)*2 + species(1)*k - species(2) + ring(1) + sum_of(seldom)
    end do
  end subroutine

  integer function sum_of(first, second)
    !$acc routine seq
    integer :: first
    integer, optional :: second
    sum_of = first
    if (present(second)) sum_of = first + second
  end function
end program

! Column routines give the same when they are inlined at the link, and when their vector loops move inside.
program columns_in_other_file
  use physics
  implicit none
  integer, parameter :: n = 70, levels = 9, blocks = 3
  real(8) :: t(n, levels, blocks), expected(n, levels, blocks), before(n, levels)
  type(settings) :: given
  integer :: i, k, block, counts(blocks) = [n, 0, 33]
  given = settings(2, 4, [5, 3])
  t = reshape([(mod(7*i, 11), i = 1, size(t))], shape(t))
  expected = t
  gain = 3
  !$acc update device(gain)
  !$acc parallel loop gang
  do block = 1, blocks
    !$acc loop vector
    do i = 1, counts(block)
      call column(i, n, levels, t(:, :, block), given, 1d0)
    end do
  end do
  !$acc parallel loop gang
  do block = 1, blocks
    call columns(counts(block), n, levels, t(:, :, block), given)
  end do
  do block = 1, blocks
    do i = 1, counts(block)
      call column(i, n, levels, expected(:, :, block), given, 1d0)
      before = expected(:, :, block)
      call column(i, n, levels, expected(:, :, block), given)
      do k = 2, levels
        if (before(i, k) > 3) expected(i, k, block) = expected(i, k, block) + 3*before(i, k - 1)
      end do
    end do
  end do
  if (any(t /= expected)) error stop
  print '(a)', 'ok'
end program

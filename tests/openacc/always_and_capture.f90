! The modifiers of OpenACC 3.4, and atomics with a condition.
program always_and_capture
  implicit none
  type box
    integer, allocatable :: v(:)
  end type
  type(box) :: held
  integer :: a(40), b(40), grid(6, 5), bins(4), i, j, n
  logical :: is_shared

  a = 0
  !$acc enter data copyin(a)
  a = 1
  !$acc parallel loop copy(always: a)
  do i = 1, 40
    a(i) = a(i) + i
  end do
  if (any(a /= [(1 + i, i = 1, 40)])) error stop 1
  a = 2
  !$acc enter data copyin(always, readonly: a(1:40))
  !$acc parallel loop copy(alwaysout: a)
  do i = 1, 40
    a(i) = 3*a(i)
  end do
  if (any(a /= 6)) error stop 2
  a(3:4) = 7
  !$acc serial copy(alwaysin: a(3:4))
  a = a + 1
  !$acc end serial
  !$acc exit data copyout(always: a)
  if (sum(a) /= 7*38 + 16) error stop 3
  !$acc exit data delete(a)

  ! The two copies stay apart on every device, until a directive joins them.
  a = 1
  !$acc data copy(capture: a) copyout(zero, capture: b)
  a = 100
  !$acc parallel loop
  do i = 1, 40
    b(i) = b(i) + a(i)
    a(i) = 5
  end do
  if (any(a /= 100)) error stop 4
  !$acc update self(a(2:40:2))
  if (any(a(1::2) /= 100) .or. any(a(2::2) /= 5)) error stop 5
  a(1) = 9
  !$acc update device(a(1:1))
  !$acc end data
  if (any(b /= 1) .or. a(1) /= 9 .or. any(a(2:) /= 5)) error stop 6

  grid = 1; n = 4; held%v = [1, 2, 3]
  !$acc data copyin(held) copyin(capture: held%v, n)
  held%v = 0; n = 0
  !$acc kernels copyin(capture: grid(:, 2:3)) copyout(b(1:1))
  grid(:, 2:3) = n
  b(1) = sum(grid(:, 2:3)) + sum(held%v)
  !$acc end kernels
  !$acc end data
  if (b(1) /= 54 .or. any(grid /= 1) .or. any(held%v /= 0)) error stop 7

  bins = 0; b = 0
  is_shared = command_argument_count() == 0
  !$acc parallel loop copy(bins, b)
  do i = 1, 40
    !$acc atomic if(is_shared)
    bins(1 + mod(i, 4)) = bins(1 + mod(i, 4)) + 1
    !$acc atomic capture if(.not. is_shared)
    b(i) = b(i) + i
    j = b(i)
    !$acc end atomic
    b(i) = b(i) + j
  end do
  ! Here it is the compiler that makes the loop parallel.
  !$acc kernels
  do i = 1, 40
    !$acc atomic update if(.not. is_shared)
    bins(1 + mod(i, 4)) = bins(1 + mod(i, 4)) + 1
  end do
  !$acc end kernels
  if (any(bins /= 20) .or. any(b /= [(2*i, i = 1, 40)])) error stop 8
  print '(a)', 'ok'
end program

! Orders, tests and waits for async queues with the runtime routines.
program queue_routines
  use openacc
  implicit none
  integer, parameter :: n = 500, slabs = 3
  integer :: a(n, slabs), total(n), queues(slabs), slab, i

  a = 0
  !$acc data copy(a) create(total)

  ! Queue 9 adds up what three other queues fill.
  do slab = 1, slabs
    call fill(slab, slab)
  end do
  call acc_wait_async(1, 9)
  call acc_wait_all_async(9)
  !$acc parallel loop async(9)
  do i = 1, n
    total(i) = a(i, 1) + a(i, 2) + a(i, 3)
  end do
  !$acc update self(total) async(9)
  do while (.not. acc_async_test(9))
  end do
  if (any(total /= 6)) error stop 1

  ! Takes the slabs in whatever order they arrive.
  do slab = 1, slabs
    call fill(slab, 10*slab)
    !$acc update self(a(:, slab)) async(slab)
    queues(slab) = slab
  end do
  do i = 1, slabs
    slab = acc_wait_any(slabs, queues)
    if (any(a(:, slab) /= 10*slab)) error stop 2
    queues(slab) = acc_async_sync
  end do
  if (acc_wait_any(slabs, queues) /= -1) error stop 3

  ! A bare async clause goes to the default queue.
  call acc_set_default_async(2)
  if (acc_get_default_async() /= 2) error stop 4
  call fill(2, 7)
  !$acc update self(a(:, 2)) async
  call acc_wait(2)
  if (any(a(:, 2) /= 7)) error stop 5

  call fill(3, 8)
  call acc_wait_all()
  if (.not. acc_async_test_all()) error stop 6
  !$acc end data
  if (any(a(:, 3) /= 8)) error stop 7
  print '(a)', 'ok'

contains

  subroutine fill(slab, value)
    integer, intent(in) :: slab, value
    integer :: i
    !$acc parallel loop async(slab) present(a)
    do i = 1, n
      a(i, slab) = value
    end do
  end subroutine
end program

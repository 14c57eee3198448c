! flags: -fopenmp
! A nestable lock belongs to a task: no other can take it, even on the same thread.
program nest_locks
  use omp_lib
  implicit none
  integer(omp_nest_lock_kind) :: lock
  integer :: total, i

  call omp_init_nest_lock(lock)
  call omp_set_nest_lock(lock)
  if (omp_test_nest_lock(lock) /= 2) error stop 1
  !$omp parallel num_threads(2)
  if (omp_test_nest_lock(lock) /= 0) error stop 2
  !$omp end parallel
  !$omp task if(.false.) shared(lock)
  call without_module(lock)
  !$omp end task
  if (omp_test_nest_lock(lock) /= 3) error stop 3
  do i = 1, 3
    call omp_unset_nest_lock(lock)
  end do

  !$omp parallel num_threads(1)
  call omp_set_nest_lock(lock)
  !$omp parallel num_threads(1)
  if (omp_test_nest_lock(lock) /= 0) error stop 4
  !$omp end parallel
  call omp_unset_nest_lock(lock)
  !$omp end parallel

  total = 0
  !$omp parallel do num_threads(3)
  do i = 1, 300
    call omp_set_nest_lock(lock)
    if (omp_test_nest_lock(lock) /= 2) error stop 5
    total = total + i
    call omp_unset_nest_lock(lock)
    call omp_unset_nest_lock(lock)
  end do
  call omp_destroy_nest_lock(lock)
  if (total /= 45150) error stop 6
  print '(a)', 'ok'
end program

subroutine without_module(lock)
  integer(8) :: lock
  integer, external :: omp_test_nest_lock
  if (omp_test_nest_lock(lock) /= 0) error stop 7
end subroutine

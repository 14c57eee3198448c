! flags: -fopenmp
! Teams that know their numbers, a `parallel` apart from its loop, absent arguments, and the routines for device memory.
program teams_and_memory
  use, intrinsic :: iso_c_binding
  use omp_lib
  implicit none
  integer, parameter :: n = 300
  integer :: sums(0:3), counts(0:3), order(n), i, j, device, table(n, 4), work(2)
  integer, target :: sent(4), back(4)
  logical :: is_initial(2)
  type(c_ptr) :: memory

  sums = 0; counts = 0
  !$omp target teams distribute num_teams(4) map(tofrom: sums, counts)
  do i = 1, n
    sums(omp_get_team_num()) = sums(omp_get_team_num()) + i
    counts(omp_get_team_num()) = omp_get_num_teams()
  end do
  if (sum(sums) /= n*(n + 1)/2 .or. any(counts /= 4)) error stop 1

  sums = 0; counts = 0
  !$omp target parallel do num_threads(3) map(tofrom: sums, counts)
  do i = 1, n
    sums(omp_get_thread_num()) = sums(omp_get_thread_num()) + i
    counts(omp_get_thread_num()) = omp_get_num_threads()
  end do
  if (sum(sums) /= n*(n + 1)/2 .or. any(counts /= [3, 3, 3, 0])) error stop 2

  order = [(n + 1 - i, i = 1, n)]
  !$omp target teams distribute map(from: table)
  do j = 1, 4
    !$omp parallel private(work)
    !$omp do
    do i = 1, n
      work = [i, j]
      table(order(i), j) = product(work)
    end do
    !$omp end parallel
  end do
  if (any(table(:, 3) /= 3*order)) error stop 3

  !$omp target teams distribute parallel do lastprivate(i)
  do i = 1, n, 7
    order(i) = 0
  end do
  if (i /= 302) error stop 4

  do i = 1, 2
    !$omp target if(i == 1) map(tofrom: is_initial)
    is_initial(i) = omp_is_initial_device()
    !$omp end target
  end do
  if ((is_initial(1) .neqv. omp_get_num_devices() == 0) .or. .not. is_initial(2)) error stop 5
  if (.not. omp_is_initial_device()) error stop 6

  sent = [1, 2, 3, 4]; back = 0; device = omp_get_default_device()
  memory = omp_target_alloc(16_c_size_t, device)
  i = omp_target_memcpy(memory, c_loc(sent), 16_c_size_t, 0_c_size_t, 0_c_size_t, device, omp_get_initial_device())
  j = omp_target_memcpy(c_loc(back), memory, 8_c_size_t, 4_c_size_t, 8_c_size_t, omp_get_initial_device(), device)
  call omp_target_free(memory, device)
  if (i /= 0 .or. j /= 0 .or. any(back /= [0, 3, 4, 0])) error stop 7
  !$omp target data map(to: sent)
  if (omp_target_is_present(c_loc(sent), device) == 0) error stop 8
  !$omp end target data

  call with_optionals(unset=null_pointer())
  print *, 'ok'
contains
  function null_pointer()
    integer, pointer :: null_pointer
    null_pointer => null()
  end function

  subroutine with_optionals(absent, unset)
    integer, optional :: absent
    integer, optional, pointer, intent(in) :: unset
    integer :: seen(1)
    !$omp target map(from: seen)
    seen = merge(0, 1, present(unset))
    if (present(absent)) then
      absent = 1; seen = absent
    end if
    !$omp end target
    if (seen(1) /= 0) error stop 9
    !$omp target data use_device_addr(unset)
    if (.not. present(unset) .or. associated(unset)) error stop 10
    !$omp end target data
  end subroutine
end program

! Device data that follows the life of a variable.
module pools
  implicit none
  integer, allocatable :: pool(:)
  !$acc declare create(pool)
contains
  integer function pool_total()
    !$acc routine seq
    pool_total = sum(pool)
  end function
end module

program lifetimes
  use openacc
  use pools
  implicit none
  logical :: separate
  integer :: round

  separate = all(acc_get_device_type() /= [acc_device_host, acc_device_multicore])
  do round = 1, 3
    call left_by_directive(round)
    call left_by_routine(round)
    call declared_locals(round)
  end do
  call allocated_by_assignment()
  print '(a)', 'ok'

contains

  ! Each call has the memory of the one before, and must not find its mappings.
  subroutine left_by_directive(value)
    integer, intent(in) :: value
    integer :: a(100), b(2)
    a = value
    !$acc enter data copyin(a(1:10), a(51:60))
    !$acc serial present(a(1:10))
    b(1) = a(1)
    !$acc end serial
    if (b(1) /= value) error stop 1
    if (value == 2) return
    if (separate .and. acc_is_present(b)) error stop 2
    !$acc enter data create(b)
  end subroutine

  subroutine left_by_routine(value)
    integer, intent(in) :: value
    integer :: a(100)
    a = value
    call acc_copyin(a)
    call acc_update_self(a)
    if (any(a /= value)) error stop 3
  end subroutine

  subroutine declared_locals(n)
    integer, intent(in) :: n
    integer :: given(n), work(n), result(n)
    integer, allocatable :: grown(:)
    !$acc declare create(work, grown)
    given = n
    grown = given
    call through_clauses(given, work, grown, result)
    if (any(result /= 2*n)) error stop 4
  end subroutine

  subroutine through_clauses(given, work, grown, result)
    integer :: given(:), work(:), grown(:), result(:)
    !$acc declare copyin(given) present(work, grown) copyout(result)
    !$acc kernels default(present)
    work = given
    grown = work
    result = work + grown
    !$acc end kernels
  end subroutine

  subroutine allocated_by_assignment()
    pool = [1, 2]
    !$acc update device(pool)
    if (total_on_device() /= 3) error stop 5
    pool = [pool, 4]
    !$acc update device(pool)
    if (total_on_device() /= 7) error stop 6
    ! The same shape keeps the same memory, on both sides.
    pool = [0, 0, 0]
    if (total_on_device() /= merge(7, 0, separate)) error stop 7
  end subroutine

  integer function total_on_device() result(total)
    !$acc serial copyout(total)
    total = pool_total()
    !$acc end serial
  end function
end program

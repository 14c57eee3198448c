! Look-ups in the present table, among 100 mappings and among 100,000. Each names a mapping at random, and
! each round draws afresh. The figures are those of the best round.
!   accc run -O2 -acc=emu benches/runtime/present_table.f90
program present_table
  use openacc
  implicit none
  integer, parameter :: sizes(2) = [100, 100000], look_ups = 20000, rounds = 40
  character(*), parameter :: kinds(4) = [character(32) :: 'present(array)', 'present(subarray)', &
                                         'acc_is_present(array)', 'acc_is_present(subarray)']
  ! The last row keeps the mappings apart.
  real(8), allocatable :: arrays(:, :)
  real(8) :: best(size(kinds), size(sizes))
  real, allocatable :: dice(:)
  integer :: round, which, kind, k

  allocate (arrays(33, maxval(sizes)), dice(look_ups))
  best = huge(best)
  do which = 1, size(sizes)
    do k = 1, sizes(which)
      !$acc enter data create(arrays(1:32, k))
    end do
    do kind = 1, size(kinds)
      do round = 1, rounds
        call random_number(dice)
        best(kind, which) = min(best(kind, which), nanoseconds(kind, 1 + int(dice*sizes(which))))
      end do
    end do
    do k = 1, sizes(which)
      !$acc exit data delete(arrays(1:32, k))
    end do
  end do
  print '(a, t27, 2i10, a8)', 'nanoseconds', sizes, 'ratio'
  do kind = 1, size(kinds)
    print '(a, t27, 2f10.1, f8.2)', trim(kinds(kind)), best(kind, :), best(kind, 2)/best(kind, 1)
  end do

contains

  real(8) function nanoseconds(kind, order)
    integer, intent(in) :: kind, order(:)
    real(8) :: start, finish
    integer :: first, i
    first = merge(1, 9, mod(kind, 2) == 1)
    call cpu_time(start)
    do i = 1, size(order)
      if (kind <= 2) then
        !$acc data present(arrays(first:32, order(i)))
        !$acc end data
      else if (.not. acc_is_present(arrays(first:32, order(i)))) then
        error stop 'a mapping is lost'
      end if
    end do
    call cpu_time(finish)
    nanoseconds = 1d9*(finish - start)/size(order)
  end function
end program

program sparse_arrays_take_little_memory
  implicit none
  real(8), allocatable :: section(:, :), looped(:, :), left_early(:, :), strided(:), dense(:)
  integer :: i, j, before

  before = kilobytes()
  allocate (section(100000, 500), looped(100000, 500), left_early(100000, 500), strided(50000000))
  section(1:10, :) = 1
  do j = 1, 500
    do i = 1, 1200
      looped(i, j) = 1
    end do
  end do
  do j = 1, 500
    do i = 1, 100000
      left_early(i, j) = 1
      if (i > command_argument_count()) exit
    end do
  end do
  strided(::100000) = 1
  dense = [(i, i=1, 1000000)]
  if (kilobytes() - before > 100000 .and. .not. always_huge()) error stop
  if (sum(section(:10, :)) + sum(looped(9, :) + left_early(1, :)) + sum(strided(::100000)) + dense(7) /= 6507) error stop
  print '(a)', 'ok'
contains
  integer function kilobytes()
    character(80) :: line
    open (10, file='/proc/self/status', action='read')
    do
      read (10, '(a)') line
      if (line(1:6) == 'VmRSS:') exit
    end do
    close (10)
    read (line(8:), *) kilobytes
  end function

  ! Such a system gives huge pages to every program.
  logical function always_huge()
    character(80) :: line
    open (10, file='/sys/kernel/mm/transparent_hugepage/enabled', action='read')
    read (10, '(a)') line
    always_huge = index(line, '[always]') > 0
  end function
end program

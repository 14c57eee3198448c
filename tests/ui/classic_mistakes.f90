module physics
  real :: gravity
contains
  real function weight(mass)
    !$acc routine seq
    real :: mass
    weight = gravity*mass ! <- gravity
  end function
end module

program mistakes
  implicit none
  real :: line(99), plate(99, 99), wave(99), sums(2), total
  integer :: i, j, step
  !$acc parallel loop
  do i = 1, 99
    total = total + line(i) ! <- reduction
  end do
  !$acc parallel loop
  do i = 2, 99
    line(i) = line(i - 1) ! <- another iteration
  end do
  !$acc parallel loop
  do i = 1, 99
    sums(1) = sums(1) + line(i) ! <- every iteration
  end do
  do step = 1, 1000
    !$acc kernels ! <- `wave` is copied again
    wave = wave/2
    !$acc end kernels
  end do
  !$acc parallel loop gang
  do i = 1, 99
    !$acc loop vector ! <- contiguous along `i`
    do j = 1, 99
      plate(i, j) = 0
    end do
  end do
  !$acc loop ! <- no compute construct
  do i = 1, 99
    line(i) = 0
  end do
  !$acc parallel loop
  do i = 1, 99
    !$acc atomic
    total = total + 1 ! <- own copy
  end do
  print *, total
end program

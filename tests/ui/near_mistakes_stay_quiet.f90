! Each of these resembles a classic mistake, and is none.
program quiet
  implicit none
  real :: line(99), plate(99, 99), turned(99, 99), wave(99), held(99), sums(2), total
  integer :: i, j, step
  !$acc parallel loop
  do i = 2, 98, 2
    line(i) = line(i - 1)
  end do
  !$acc parallel loop reduction(+:sums)
  do i = 1, 99
    sums(1) = sums(1) + line(i)
  end do
  !$acc parallel loop
  do i = 1, 99
    !$acc atomic
    sums(2) = sums(2) + line(i)
  end do
  call keep(held)
  do step = 1, 1000
    !$acc kernels
    wave = wave/2
    held = held/2
    !$acc end kernels
    print *, wave(1)
  end do
  !$acc parallel loop collapse(2)
  do j = 1, 99
    do i = 1, 99
      turned(j, i) = plate(i, j)
    end do
  end do
  !$acc parallel loop gang private(total)
  do i = 1, 99
    total = 0
    !$acc loop vector reduction(+:total)
    do j = 1, 99
      total = total + plate(i, j)
    end do
    line(i) = total
  end do
end program

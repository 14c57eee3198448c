! What OpenACC forbids, but has a clear meaning; and data that a block declares.
module switches
  implicit none
  integer :: factor = 3
  !$acc declare create(factor)
  !$acc declare copyin(factor)
contains
  integer function scaled(i)
    !$acc routine seq
    integer, intent(in) :: i
    scaled = factor*i
  end function

  subroutine add_pairs(row)
    !$acc routine vector
    integer :: row(40), pair(2), i
    !$acc loop
    do i = 1, 40
      pair(1) = i
      pair(2) = 2*i
      row(i) = pair(1 + mod(i, 2))
    end do
  end subroutine

  subroutine leave_early(a, way)
    integer :: a(8), way, k
    character(1) :: text
    text = 'x'
    !$acc data copy(a(1:4))
    rounds: do k = 1, 2
      !$acc data copy(a(5:8))
      !$acc kernels present(a(1:4))
      a(1:4) = a(1:4) + 1
      !$acc end kernels
      call add_one(a(5:8))
      if (way == 1) return
      if (way == 2) cycle rounds
      if (way == 3) exit rounds
      if (way == 4) read (text, *, err=10) a(1)
      go to (10, 20), way - 4
      !$acc end data
    end do rounds
    !$acc end data
    return
10  a = a + 10
20  a = a + 20
  end subroutine

  subroutine add_one(a)
    integer :: a(4)
    !$acc kernels present(a)
    a = a + 1
    !$acc end kernels
  end subroutine
end module

program habits_of_working_codes
  use switches
  implicit none
  integer, parameter :: after(7) = [1, 2, 1, 31, 31, 21, 2]
  integer :: a(8), cube(40, 3, 2), marks(3), i, j, k, total, square

  do k = 1, 7
    a = 0
    call leave_early(a, k)
    if (any(a /= after(k))) error stop 1
  end do

  total = 5
  !$acc parallel loop private(square, total) reduction(+:total)
  do i = 1, 4
    square = scaled(i)*i
    total = total + square
  end do
  !$acc end loop
  if (total /= 95) error stop 2

  marks = 0
  !$acc parallel loop collapse(2)
  do j = 1, 3
    do i = 1, 40
      cube(i, j, :) = i
    end do
    marks(j) = marks(j) + cube(40, j, 2)
  end do
  if (any(marks /= 40)) error stop 3

  !$acc kernels
  !$acc loop gang vector(2)
  do k = 1, 2
    !$acc loop gang vector(4)
    do j = 1, 3
      !$acc loop gang vector(32)
      do i = 1, 40
        cube(i, j, k) = cube(i, j, k) + j*k
      end do
    end do
  end do
  !$acc end kernels
  if (sum(cube) /= 6*820 + 40*18) error stop 4

  !$acc parallel num_gangs(1)
  call add_pairs(cube(:, 1, 1))
  !$acc end parallel
  if (sum(cube(:, 1, 1)) /= 1220) error stop 6

  a = 0
  do k = 1, 3
    block
      integer, allocatable :: work(:)
      !$acc declare create(work) copy(a)
      allocate(work(4))
      !$acc kernels present(work)
      work = k
      !$acc end kernels
      call add_one(work)
      !$acc kernels present(work, a)
      a(1:4) = a(1:4) + work
      !$acc end kernels
      if (k == 1) cycle
      if (k == 2) exit
    end block
  end do
  if (any(a(1:4) /= 5)) error stop 5
  print '(a)', 'ok'
end program

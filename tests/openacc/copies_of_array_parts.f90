! A private copy of an element, or of a section with gaps, leaves the rest of its array alone.
program copies_of_array_parts
  implicit none
  type cell
    real :: top = 0
    integer :: owner = -1
  end type
  type(cell), target :: cells(4)
  real, pointer :: tops(:)
  integer :: r(4), rows(40, 3), seen(3, 6), i, j, k

  r = [1, 0, 5, 0]
  !$acc parallel loop gang reduction(+:r(2))
  do j = 1, 200
    !$acc loop vector reduction(+:r(2))
    do i = 1, 100
      r(2) = r(2) + i
    end do
    !$acc loop vector
    do i = 1, 100
      r(2) = r(2) + r(1)
    end do
  end do
  if (any(r /= [1, 200*5150, 5, 0])) error stop 'nested reductions of an element'

  k = 4 + command_argument_count()
  !$acc parallel loop gang reduction(+:r(k)) copy(r)
  do j = 1, 200
    r(4) = r(4) + j*r(k - 3)
  end do
  if (r(4) /= 20100) error stop 'an element under another name'

  r = 7
  !$acc parallel loop gang firstprivate(r(2))
  do j = 1, 6
    !$acc loop vector private(r(3))
    do i = 1, 3
      r(3) = i
      seen(i, j) = r(2) + r(3)
    end do
  end do
  if (any(seen /= spread([8, 9, 10], 2, 6))) error stop 'copies of two elements'

  rows = 0
  !$acc parallel loop gang
  do j = 1, 40
    !$acc loop vector reduction(+:rows(j, :))
    do i = 1, 99
      rows(j, mod(i, 3) + 1) = rows(j, mod(i, 3) + 1) + 1
    end do
  end do
  if (any(rows /= 33)) error stop 'reductions of rows'

  tops => cells%top
  !$acc data copy(cells)
  call peaks(tops)
  !$acc end data
  if (any(cells%top /= [100, 97, 98, 99]) .or. any(cells%owner /= -1)) error stop 'a reduction of one component'
  print '(a)', 'ok'
contains
  subroutine peaks(top)
    real :: top(:)
    !$acc parallel loop reduction(max:top)
    do i = 1, 100
      top(mod(i, 4) + 1) = max(top(mod(i, 4) + 1), real(i))
    end do
  end subroutine
end program

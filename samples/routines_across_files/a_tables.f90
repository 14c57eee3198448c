! Device data and routines of every level, for a program in another file.
module tables
  implicit none
  integer :: scale = 3, counts(4), scratch(8), linked(4)
  integer, allocatable :: weights(:)
  !$acc declare copyin(scale) create(counts, weights) device_resident(scratch) link(linked)

contains

  integer function weighted(i)
    !$acc routine seq
    integer, value :: i
    weighted = scale*weights(i) + counts(1) + scratch(1) + linked(1)
  end function

  subroutine fill_row(row, n)
    !$acc routine vector
    integer, value :: n
    integer :: row(n), i
    if (n < 0) call abort()
    !$acc data present(row)
    !$acc loop vector
    do i = 1, n
      row(i) = row(i) + weighted(i)
    end do
    !$acc end data
  end subroutine

  subroutine fill_plane(plane)
    !$acc routine worker
    integer :: plane(:, :), j
    !$acc declare present(plane)
    !$acc loop worker
    do j = 1, size(plane, 2)
      call fill_row(plane(:, j), size(plane, 1))
    end do
  end subroutine

  subroutine fill_box(box)
    !$acc routine gang nohost
    integer :: box(:, :, :), k
    !$acc loop gang
    do k = 1, size(box, 3)
      call fill_plane(box(:, :, k))
    end do
  end subroutine

  integer function on_the_device()
    !$acc routine seq
    on_the_device = 2
  end function

  integer function whereabouts()
    !$acc routine seq bind(on_the_device)
    whereabouts = 1
  end function
end module

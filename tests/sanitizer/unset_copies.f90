! A plain copy of what was never set is a mistake only once the copy is used.
program unset_copies
  implicit none
  integer, parameter :: n = 6
  type :: cell
    real(8) :: values(8)
  end type
  real :: f(0:n + 1, 0:n + 1), buffer(0:n + 1), total
  complex :: z(n), w(n)
  type(cell) :: cells(2), others(2)
  integer :: i

  total = 0
  !$acc data create(f, buffer, z, w, cells, others)
  !$acc kernels
  f(1:n, 1:n) = 1
  z(2:) = 1
  cells(1)%values = 1
  !$acc end kernels

  ! A halo, with its corners, goes round through the host.
  !$acc parallel loop
  do i = 0, n + 1
    buffer(i) = f(i, n) ! <- copies a part of 'f' that was never written
  end do
  !$acc update self(buffer)
  f(:, 0) = buffer
  !$acc update device(f(:, 0))
  !$acc parallel loop
  do i = 0, n + 1
    call move(f(i, 1), f(i, n + 1))
  end do
  !$acc kernels
  w = z ! <- copies a part of 'z'
  others = cells ! <- copies a part of 'cells'
  total = sum(f(1:n, :)) + sum(real(w(2:))) + others(1)%values(3)
  !$acc end kernels
  print *, total

  !$acc kernels
  total = 2*f(0, 0)
  total = total + others(2)%values(3)
  !$acc end kernels
  !$acc update self(w)
  !$acc end data
  z = w
  print *, total, z(2)
  print *, z(1)
contains
  subroutine move(from, to)
    !$acc routine seq
    real :: from, to, kept
    kept = from
    to = kept
  end subroutine
end program

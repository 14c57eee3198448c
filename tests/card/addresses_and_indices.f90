! Collapsed loops of awkward extents, arrays with odd bounds, and bounds that only the device has right.
module boxes
  implicit none
  type box
    integer :: n, m
    integer(8), allocatable :: a(:, :, :)
  end type
contains
  subroutine number(a, up, down)
    integer(8), allocatable :: a(:, :, :, :)
    integer :: up, down, i, j, k, l
    !$acc parallel loop collapse(4)
    do l = ubound(a, 4), lbound(a, 4), down
      do k = ubound(a, 3), lbound(a, 3), -1
        do j = lbound(a, 2), ubound(a, 2), up
          do i = lbound(a, 1), ubound(a, 1)
            a(i, j, k, l) = a(i, j, k, l) + i + 1000*j + 1000000_8*k + 1000000000_8*l
          end do
        end do
      end do
    end do
  end subroutine

  subroutine stencil(u, v, nx, ny, nz)
    integer :: nx, ny, nz, i, j, k
    real(8) :: u(0:nx + 1, -1:ny, 2:nz + 3), v(nx, ny, nz)
    !$acc parallel loop collapse(3)
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          v(i, j, k) = u(i - 1, j - 1, k + 2) + 2*u(i + 1, j - 1, k + 2) + 3*u(i, j - 2, k + 2) + 4*u(i, j, k + 2) &
            + 5*u(i, j - 1, k + 1) + 6*u(i, j - 1, k + 3)
        end do
      end do
    end do
  end subroutine

  subroutine guessed(s)
    type(box) :: s
    integer :: i, j, k
    !$acc parallel loop collapse(3) present(s)
    do k = 1, 3
      do j = 1, s%m
        do i = 1, s%n
          s%a(i, j, k) = s%a(i, j, k) + i + 100*j + 10000*k
        end do
      end do
    end do
  end subroutine

  subroutine guessed_for_gangs(s)
    type(box) :: s
    integer :: i, j, k
    !$acc parallel loop gang collapse(2) present(s)
    do k = 1, 3
      do j = 1, s%m
        !$acc loop vector
        do i = 1, s%n
          s%a(i, j, k) = s%a(i, j, k) + i + 100*j + 10000*k
        end do
      end do
    end do
  end subroutine

  ! The first iteration changes the bound that all threads have to read before.
  subroutine overwritten(s)
    type(box) :: s
    integer :: i
    !$acc parallel loop gang vector num_gangs(1) present(s)
    do i = 1, s%n
      if (i == 1) s%n = 0
      s%a(i, 1, 1) = -i
    end do
  end subroutine

  subroutine promised(p, q)
    real(8), pointer, contiguous :: p(:), q(:)
    integer :: i
    !$acc parallel loop copyin(readonly: p)
    do i = 1, size(p)
      q(i) = 2*p(i)
    end do
  end subroutine

  subroutine unpromised(p, q)
    real(8), pointer, contiguous :: p(:), q(:)
    integer :: i
    !$acc parallel loop
    do i = 1, size(p)
      q(i) = q(i) + 1
      q(i) = q(i) + p(i)
    end do
  end subroutine
end module

program addresses_and_indices
  use boxes
  implicit none
  integer, parameter :: extents(4, 6) = &
    reshape([1, 1, 1, 1, 1, 7, 1, 3, 64, 2, 4, 1, 33, 31, 3, 2, 5, 0, 2, 2, 3, 1, 127, 5], [4, 6])
  integer(8), allocatable :: a(:, :, :, :)
  real(8) :: u(0:34, -1:17, 2:12), v(33, 17, 9)
  real(8), pointer, contiguous :: p(:), q(:)
  type(box) :: s
  integer :: i, j, k, l, n

  do n = 1, size(extents, 2)
    allocate(a(-3:extents(1, n) - 4, 5:extents(2, n) + 4, 0:extents(3, n) - 1, -9:extents(4, n) - 10), source=0_8)
    call number(a, 1, -1)
    do concurrent (i = -3:extents(1, n) - 4, j = 5:extents(2, n) + 4, k = 0:extents(3, n) - 1, l = -9:extents(4, n) - 10)
      if (a(i, j, k, l) /= i + 1000*j + 1000000_8*k + 1000000000_8*l) error stop 1
    end do
    deallocate(a)
  end do

  u = reshape([(mod(i*i, 101), i = 1, size(u))], shape(u))
  call stencil(u, v, 33, 17, 9)
  if (any(v /= u(:32, 0:16, 3:11) + 2*u(2:, 0:16, 3:11) + 3*u(1:33, :15, 3:11) + 4*u(1:33, 1:, 3:11) &
    + 5*u(1:33, 0:16, :10) + 6*u(1:33, 0:16, 4:))) error stop 2

  s%n = 70; s%m = 5
  allocate(s%a(70, 9, 3), source=0_8)
  !$acc enter data copyin(s)
  !$acc enter data copyin(s%a)
  call guessed(s)
  !$acc serial present(s)
  s%n = 67; s%m = 9
  !$acc end serial
  call guessed(s)
  call guessed_for_gangs(s)
  !$acc update self(s%a)
  do concurrent (i = 1:70, j = 1:9, k = 1:3)
    if (s%a(i, j, k) /= count([j <= 5, i <= 67, i <= 67])*(i + 100*j + 10000*k)) error stop 3
  end do
  call overwritten(s)
  !$acc exit data copyout(s%a)
  !$acc exit data delete(s)
  if (any(s%a(:67, 1, 1) /= [(-i, i = 1, 67)])) error stop 4

  allocate(p(99), q(99), source=3d0)
  call promised(p, q)
  call unpromised(q, q)
  if (any(q /= 14)) error stop 5
  print '(a)', 'ok'
end program

! Allocations are used in place, with or without directives, beside data that is still copied.
! flags: -gpu=managed
module fields
  implicit none
  type :: field
    real(8), allocatable :: v(:)
    real(8), pointer :: weights(:) => null()
  end type
  real(8), allocatable :: table(:), declared(:)
  real(8) :: factor = 1
  !$acc declare create(declared)
contains
  real(8) function looked_up(i)
    !$acc routine seq
    integer, value :: i
    looked_up = factor*table(i) + declared(i)
  end function

  function ramp(n)
    integer :: n, i
    real(8), allocatable :: ramp(:)
    ramp = [(i, i = 1, n)]
  end function
end module

program managed_memory
  use fields
  use openacc
  use, intrinsic :: iso_c_binding
  implicit none
  type(field), allocatable :: f(:), g(:)
  real(8), target :: fixed(10)
  real(8), allocatable, target :: a(:)
  real(8), allocatable :: step
  real(8) :: total
  integer :: t, i

  allocate (f(5))
  do t = 1, 5
    f(t)%v = ramp(20*t)
  end do
  g = f
  !$acc parallel loop gang
  do t = 1, 5
    !$acc loop vector
    do i = 1, size(f(t)%v)
      f(t)%v(i) = f(t)%v(i) + t*g(t)%v(i)
    end do
  end do
  if (any([(any(f(t)%v /= (1 + t)*ramp(20*t)), t = 1, 5)])) error stop 1

  ! Directives find it present, and copy nothing.
  allocate (a(10), source=1d0)
  if (.not. (acc_is_present(a) .and. c_associated(acc_deviceptr(a), c_loc(a)))) error stop 2
  !$acc enter data copyin(a)
  a = 2
  !$acc kernels present(a)
  a = a + 1
  !$acc end kernels
  !$acc update device(a)
  !$acc exit data delete(a)
  if (any(a /= 3)) error stop 3
  call acc_memcpy_from_device(fixed, acc_deviceptr(a), 80)
  if (any(fixed /= 3)) error stop 4

  !$acc kernels copyin(capture: a)
  a = 0
  !$acc end kernels
  if (any(a /= 3)) error stop 10

  ! Routines reach module variables that no directive names.
  table = ramp(10)
  allocate (declared(10), source=100d0)
  factor = 2
  !$acc parallel loop
  do i = 1, 10
    a(i) = looked_up(i)
  end do
  if (any(a /= 2*ramp(10) + 100)) error stop 5

  ! A pointer in managed memory leads to data that is not.
  f(2)%weights => fixed
  total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, 10
    total = total + f(2)%weights(i)
  end do
  if (total /= 30 .or. .not. associated(f(2)%weights, fixed)) error stop 6
  !$acc serial
  f(3)%weights => a
  !$acc end serial
  if (.not. associated(f(3)%weights, a)) error stop 7

  ! A queued region gives a scalar to the next, and uses an array after its end.
  step = 0
  !$acc kernels async(1)
  step = 4
  !$acc end kernels
  !$acc kernels async(1)
  a = step*table
  !$acc end kernels
  deallocate (table)
  allocate (table(10), source=-1d0)
  !$acc wait(1)
  if (any(a /= 4*ramp(10))) error stop 8

  call acc_shutdown(acc_get_device_type())
  !$acc kernels
  a = a/4
  !$acc end kernels
  if (any(a /= ramp(10))) error stop 9
  print '(a)', 'ok'
end program

subroutine nonstandard(a, total, n)
  real :: a(99, 99), total
  real, pointer :: p(:)
  !$acc enter data copyin(a(2:98, 2:98)) ! <- not contiguous
  !$acc enter data copyin(a(:, 2:98), a(2:98, 3))
  !$acc update self(a(2:98, 2:98))
  !$acc data deviceptr(p) ! <- dummy argument
  !$acc end data
  !$acc parallel loop vector(64) ! <- vector_length
  do i = 1, 99
    a(i, 1) = 0
  end do
  !$acc kernels loop gang(4) num_gangs(4) ! <- both
  do i = 1, 99
    a(i, 1) = 0
  end do
  !$acc kernels loop gang(4) vector(64)
  do i = 1, 99
    a(i, 1) = 0
  end do
  !$acc kernels loop gang(dim:1) ! <- inside `kernels`
  do i = 1, 99
    a(i, 1) = 0
  end do
  !$acc parallel loop tile(n) ! <- not a constant
  do i = 1, 99
    a(i, 1) = 0
  end do
  !$acc parallel num_gangs(2, 2) reduction(+:total) ! <- several dimensions
  !$acc cache(a(1:9, 1)) ! <- outside a loop
  total = total + 1
  !$acc end parallel
end subroutine

real function scaled(x)
  !$acc routine seq
  real :: factor = 2 ! <- saved
  scaled = factor*x
end function

subroutine declared_section(a)
  real :: a(99)
  !$acc declare copyin(a(1:9)) ! <- section
end subroutine

subroutine tolerated(a, z)
  type :: sums
    real :: first
  end type
  type(sums) :: z
  real :: a(99)
  !$acc parallel loop ! <- trip count
  do while (a(1) > 0)
    a(1) = a(1) - 1
  end do
  !$acc parallel reduction(+:z%first) ! <- component
  !$acc end parallel
  !$acc host_data use_device(a(1:9)) ! <- section
  !$acc end host_data
end subroutine

subroutine restated_function(queue)
  use openacc
  integer :: queue, acc_get_default_async ! <- already declared
  queue = acc_get_default_async()
end subroutine

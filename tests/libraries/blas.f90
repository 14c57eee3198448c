! Each way to call cuBLAS, and each kind of argument, against Fortran's own arithmetic.
module with_handles
  use cublas_v2
  use openacc
  implicit none
contains
  subroutine run(x, y)
    use, intrinsic :: iso_c_binding
    complex(8) :: x(4, 4, 2), y(4, 4, 2), z(4, 4, 2), alpha, dot
    type(cublasHandle) :: h
    type(c_ptr) :: lists(2, 3)
    real(8) :: norm
    integer :: i
    call check(cublasCreate(h))
    call check(cublasSetStream(h, acc_get_cuda_stream(1)))
    !$acc data copyin(x, y) create(z, norm)
    !$acc kernels async(1)
    z = 1
    !$acc end kernels
    alpha = (0, 2)
    !$acc host_data use_device(x, y, z)
    call check(cublasZgemmStridedBatched(h, CUBLAS_OP_C, CUBLAS_OP_N, 4, 4, 4, alpha, x, 4, 16, y, 4, 0_8, (1d0, 0d0), z, 4, 16, 2))
    !$acc end host_data
    alpha = 1
    !$acc update self(z) async(1)
    !$acc wait(1)
    if (any(z(:, :, 2) /= 1 + (0, 2)*matmul(conjg(transpose(x(:, :, 2))), y(:, :, 1)))) error stop 11

    !$acc host_data use_device(x, y, z, norm)
    call check(cublasZgeam(h, CUBLAS_OP_C, CUBLAS_OP_N, 4, 4, (0d0, 1d0), x, 4, alpha, y, 4, z, 4))
    call check(cublasZtrmm(h, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, 4, 2, alpha, &
      x, 4, y, 4, z(1, 1, 2), 4))
    call check(cublasDznrm2(h, 32, x, 1, norm))
    call check(cublasZdotc_v2(h, 32, x, 1, y, 1, dot))
    if (cublasZgemm(h, 0, 0, 4, 4, 4, alpha, x, 3, y, 4, alpha, z, 4) /= CUBLAS_STATUS_INVALID_VALUE) error stop 12
    !$acc end host_data
    !$acc update self(z, norm)
    if (dot /= sum(conjg(x)*y) .or. .not. abs(norm**2 - sum(abs(x)**2)) < 1d-6) error stop 13
    if (any(z(:, :, 1) /= (0, 1)*conjg(transpose(x(:, :, 1))) + y(:, :, 1))) error stop 14
    if (any(z(:, 2, 2) /= y(:, 2, 1) + x(1, 2, 1)*y(:, 1, 1))) error stop 15

    do i = 1, 2
      lists(i, :) = [acc_deviceptr(x(:, :, i)), acc_deviceptr(y(:, :, 3 - i)), acc_deviceptr(z(:, :, i))]
    end do
    !$acc data copyin(lists)
    !$acc host_data use_device(lists)
    call check(cublasZgemmBatched(h, 0, 0, 4, 4, 4, alpha, lists(1, 1), 4, lists(1, 2), 4, (0d0, 0d0), lists(1, 3), 4, 2))
    !$acc end host_data
    !$acc wait(1)
    !$acc end data
    !$acc update self(z)
    if (any(z(:, :, 2) /= matmul(x(:, :, 2), y(:, :, 1)))) error stop 16
    !$acc end data
    call check(cublasDestroy(h))
    if (cublasDestroy(h) /= CUBLAS_STATUS_NOT_INITIALIZED) error stop 17
  end subroutine

  subroutine check(status)
    integer :: status
    if (status /= CUBLAS_STATUS_SUCCESS) error stop 10
  end subroutine
end module

program blas
  use cublas
  use with_handles, only: run
  implicit none
  real(8) :: a(3, 5), b(3, 2), c(5, 2)
  complex :: u(6), v(6)
  complex(8) :: x(32)
  integer :: i
  a = reshape([(mod(7*i, 11), i = 1, 15)], shape(a))
  b = reshape([(i, i = 1, 6)], shape(b))
  u = [(cmplx(i, 1 - i), i = 1, 6)]
  v = u(6:1:-1)
  !$acc data copyin(a, b, u, v) copyout(c)
  !$acc kernels async
  c = 1
  !$acc end kernels
  !$acc host_data use_device(a, b, c, u, v)
  call cublasDgemm('transposed', 'n', 5, 2_8, 3, 2d0, a, 3, b, 3, 1d0, c, 5)
  call dscal(10, 3d0, c, 1)
  if (cublasIdamax(15, a, 1) /= 3 .or. cublasCdotu(6, u, 1, v, -1) /= (36, -140)) error stop 1
  if (cublasScasum(6, u, 1) /= 36) error stop 2
  !$acc end host_data
  !$acc end data
  if (any(c /= 3 + 6*matmul(transpose(a), b))) error stop 3
  if (ddot(6, b, 1, b, 1) /= 91) error stop 4
  x = [(cmplx(mod(5*i, 7), mod(3*i, 5)), i = 1, 32)]
  call run(x, x(32:1:-1) - 2)
  print '(a)', 'ok'
end program

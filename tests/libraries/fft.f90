! cuFFT's layouts, against the definition of the transform.
program fft
  use cufft
  use openacc
  implicit none
  integer, parameter :: m = 6, n = 5
  real(8) :: r(m, n), padded(m + 2, n)
  complex(8) :: half(m/2 + 1, n), expected(m, n)
  complex :: c(m, n)
  integer(int_ptr_kind()) :: bytes
  integer :: plan, back, i, j
  r = reshape([(mod(7*i*i, 11), i = 1, m*n)], shape(r))
  expected = matmul(basis(m), matmul(r, basis(n)))

  call check(cufftPlan2d(plan, n, m, CUFFT_D2Z))
  call check(cufftPlan2d(back, n, m, CUFFT_Z2D))
  call check(cufftSetStream(plan, acc_get_cuda_stream(1)))
  !$acc data copyin(r) copyout(half, padded)
  !$acc kernels async(1)
  padded = 0
  padded(:m, :) = r
  !$acc end kernels
  !$acc host_data use_device(r, half, padded)
  call check(cufftExecD2Z(plan, r, half))
  call check(cufftExecD2Z(plan, padded, padded))
  call check(cufftExecZ2D(back, padded, padded))
  if (cufftExecZ2D(plan, padded, padded) == CUFFT_SUCCESS) error stop 1
  !$acc end host_data
  !$acc end data
  if (.not. all(abs(half - expected(:m/2 + 1, :)) < 1d-10)) error stop 2
  if (.not. all(abs(padded(:m, :) - m*n*r) < 1d-10)) error stop 3
  call check(cufftDestroy(plan))
  call check(cufftDestroy(back))

  ! Along the rows, and then backwards along the columns.
  c = r
  call check(cufftPlanMany(plan, 1, [n], [n], m, 1, [n], m, 1, CUFFT_C2C, m))
  call check(cufftCreate(back))
  call check(cufftMakePlanMany(back, 1, m, null(), 9, 9, null(), 9, 9, CUFFT_C2C, n, bytes))
  !$acc data copy(c)
  !$acc host_data use_device(c)
  call check(cufftExecC2C(plan, c, c, CUFFT_FORWARD))
  call check(cufftExecC2C(back, c, c, CUFFT_INVERSE))
  !$acc end host_data
  !$acc end data
  if (.not. all(abs(c - matmul(conjg(basis(m)), matmul(r, basis(n)))) < 1e-3)) error stop 4
  if (cufftPlan1d(plan, 0, CUFFT_C2C, 1) /= CUFFT_INVALID_SIZE .or. cufftDestroy(99) /= CUFFT_INVALID_PLAN) error stop 5
  print '(a)', 'ok'
contains
  function basis(length)
    integer :: length
    complex(8) :: basis(length, length)
    basis = reshape([((exp(cmplx(0, -2*acos(-1d0)*i*j/length, 8)), i = 0, length - 1), j = 0, length - 1)], shape(basis))
  end function

  subroutine check(status)
    integer :: status
    if (status /= CUFFT_SUCCESS) error stop 10
  end subroutine
end program

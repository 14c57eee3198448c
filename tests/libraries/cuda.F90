! Devices, streams, events, ranges and device data, as CUDA Fortran spells them.
! flags: -cuda -cudalib=nvtx
module buffers
  !@cuf use cudafor
  !@acc use openacc
  implicit none
  integer, pointer, contiguous :: work(:)
  !@cuf attributes(device) :: work
contains
  subroutine add(to, from)
    integer, device :: to(:), from(*)
    integer :: i
    !$acc parallel loop async(2)
    do i = 1, size(to)
      to(i) = to(i) + from(i)
    end do
  end subroutine
end module

program cuda
  use buffers
  use nvtx
  implicit none
  interface
    integer function own_pop() bind(c, name='nvtxRangePop')
    end function
  end interface
  integer(cuda_stream_kind) :: stream
  type(cudaEvent) :: start, filled
  type(cudaDeviceProp) :: properties
  integer, allocatable, pinned :: a(:)
  integer :: count
  real :: time
#ifndef _CUDA
  error stop 1
#endif
  call check(cudaGetDeviceCount(count))
  call check(cudaSetDevice(count - 1))
  if (acc_get_device_num(acc_get_device_type()) /= count - 1) error stop 2
  call check(cudaGetDeviceProperties(properties, 0))
  if (properties%name == '' .or. cudaSetDevice(-1) /= cudaErrorInvalidDevice) error stop 3
  if (cudaGetErrorString(cudaGetLastError()) == cudaGetErrorString(cudaSuccess)) error stop 4

  call nvtxStartRange('all', 3)
  call check(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking))
  call acc_set_cuda_stream(1, stream)
  call check(cudaEventCreate(start))
  call check(cudaEventCreate(filled))
  call c_f_pointer(acc_malloc(40), work, [10])
  allocate (a(10), source=1)
  !$acc data copyin(a)
  call check(cudaEventRecord(start, 0))
  !$acc kernels async(1)
  work = 5
  !$acc end kernels
  call check(cudaEventRecord(filled, stream))
  call check(cudaStreamWaitEvent(acc_get_cuda_stream(2), filled, 0))
  !$acc host_data use_device(a)
  call add(a, work)
  !$acc end host_data
  !$acc update self(a) async(2)
  call check(cudaStreamSynchronize(acc_get_cuda_stream(2)))
  if (any(a /= 6)) error stop 5
  call check(cudaEventElapsedTime(time, start, filled))
  !$acc kernels async(3)
  a = 7
  !$acc end kernels
  !$acc update self(a) async(3)
  call check(cudaDeviceSynchronize())
  if (any(a /= 7) .or. time < 0) error stop 6
  !$acc end data
  call check(cudaEventQuery(filled))
  call check(cudaEventDestroy(filled))
  call check(cudaStreamDestroy(stream))
  if (nvtxRangePush('inner') /= 1) error stop 7
  call nvtxEndRange
  if (own_pop() /= 0) error stop 8
  print '(a)', 'ok'
contains
  subroutine check(status)
    integer :: status
    if (status /= cudaSuccess) error stop 10
  end subroutine
end program

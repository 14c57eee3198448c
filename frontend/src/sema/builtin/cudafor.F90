! What OpenACC programs use of CUDA Fortran's module: devices, streams and events.
module cudafor
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_c_binding, only: c_devptr => c_ptr, c_ptr, c_null_devptr => c_null_ptr, c_null_ptr
  implicit none
  private :: describe, synchronize, wait_event

  integer, parameter :: cuda_stream_kind = 8, cuda_count_kind = 8, cuda_event_kind = 8
  integer, parameter :: cudaSuccess = 0, cudaErrorInvalidValue = 1, cudaErrorMemoryAllocation = 2, cudaErrorNoDevice = 100
  integer, parameter :: cudaErrorInvalidDevice = 101, cudaErrorInvalidResourceHandle = 400, cudaErrorNotReady = 600
  integer, parameter :: cudaStreamDefault = 0, cudaStreamNonBlocking = 1
  integer, parameter :: cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2

  type, bind(c) :: cudaEvent
    integer(8), private :: handle
  end type
  type :: cudaDeviceProp
    character(256) :: name
    integer(8) :: totalGlobalMem
    integer :: major, minor
  end type

#define STATUS(own, label, dummies, declarations) integer function own dummies bind(c, name=label); \
  import; declarations; end function
#define NOTHING implicit none
#define STREAM integer(8), value :: stream
#define EVENT type(cudaEvent), value :: event
#define BOTH(first, second) first; second
  interface
    STATUS(cudaGetDeviceCount, '__wrap_cudaGetDeviceCount', (numdev), integer :: numdev)
    STATUS(cudaGetDevice, '__wrap_cudaGetDevice', (devnum), integer :: devnum)
    STATUS(cudaSetDevice, '__wrap_cudaSetDevice', (devnum), integer :: devnum; value :: devnum)
    STATUS(cudaDeviceSynchronize, '__wrap_cudaDeviceSynchronize', (), NOTHING)
    STATUS(cudaMemGetInfo, '__wrap_cudaMemGetInfo', (free, total), integer(8) :: free; integer(8) :: total)
    STATUS(cudaDeviceReset, 'accc_cuda_cudaDeviceReset', (), NOTHING)
    STATUS(cudaGetLastError, 'accc_cuda_cudaGetLastError', (), NOTHING)
    STATUS(cudaPeekAtLastError, 'accc_cuda_cudaPeekAtLastError', (), NOTHING)
    STATUS(cudaStreamCreate, 'accc_cuda_cudaStreamCreate', (stream), integer(8) :: stream)
    STATUS(cudaStreamDestroy, 'accc_cuda_cudaStreamDestroy', (stream), STREAM)
    STATUS(cudaStreamQuery, 'accc_cuda_cudaStreamQuery', (stream), STREAM)
    STATUS(synchronize, '__wrap_cudaStreamSynchronize', (stream), STREAM)
    STATUS(wait_event, 'accc_cuda_cudaStreamWaitEvent', (stream, event), BOTH(STREAM, EVENT))
    STATUS(cudaEventCreate, 'accc_cuda_cudaEventCreate', (event), type(cudaEvent) :: event)
    STATUS(cudaEventDestroy, 'accc_cuda_cudaEventDestroy', (event), EVENT)
    STATUS(cudaEventRecord, 'accc_cuda_cudaEventRecord', (event, stream), BOTH(EVENT, STREAM))
    STATUS(cudaEventSynchronize, 'accc_cuda_cudaEventSynchronize', (event), EVENT)
    STATUS(cudaEventQuery, 'accc_cuda_cudaEventQuery', (event), EVENT)
    integer function cudaEventElapsedTime(time, start, end) bind(c, name='accc_cuda_cudaEventElapsedTime')
      import
      real :: time
      type(cudaEvent), value :: start, end
    end function
    integer function describe(device, name, bytes, capability) bind(c, name='accc_cuda_describe')
      integer, value :: device
      character :: name(*)
      integer(8) :: bytes
      integer :: capability
    end function
    type(c_ptr) function c_devloc(x) bind(c, name='accc_cuda_address')
      import
      type(*) :: x(*)
    end function
  end interface

  interface cudaStreamSynchronize
    procedure synchronize, synchronize_default
  end interface
  private :: synchronize_default

contains

  integer function synchronize_default()
    synchronize_default = synchronize(0)
  end function

  integer function cudaThreadSynchronize()
    cudaThreadSynchronize = cudaDeviceSynchronize()
  end function

  ! These flags only allow less order, or less work.
  integer function cudaStreamCreateWithFlags(stream, flags)
    integer(8) :: stream
    integer, value :: flags
    cudaStreamCreateWithFlags = cudaStreamCreate(stream)
  end function

  integer function cudaEventCreateWithFlags(event, flags)
    type(cudaEvent) :: event
    integer, value :: flags
    cudaEventCreateWithFlags = cudaEventCreate(event)
  end function

  integer function cudaStreamWaitEvent(stream, event, flags)
    integer(8), value :: stream
    type(cudaEvent), value :: event
    integer, value :: flags
    cudaStreamWaitEvent = wait_event(stream, event)
  end function

  integer function cudaGetDeviceProperties(prop, device)
    type(cudaDeviceProp), intent(out) :: prop
    integer, value :: device
    integer :: capability
    capability = 0
    cudaGetDeviceProperties = describe(device, prop%name, prop%totalGlobalMem, capability)
    prop%major = capability/10
    prop%minor = mod(capability, 10)
  end function

  function cudaGetErrorString(errcode) result(text)
    integer, value :: errcode
    character(:), allocatable :: text
    select case (errcode)
    case (cudaSuccess)
      text = 'no error'
    case (cudaErrorNoDevice)
      text = 'there is no device'
    case (cudaErrorInvalidDevice)
      text = 'no device has that number'
    case (cudaErrorInvalidResourceHandle)
      text = 'the event does not exist, or has not been recorded'
    case (cudaErrorNotReady)
      text = 'the work is not over yet'
    case default
      text = 'unknown error'
    end select
  end function
end module

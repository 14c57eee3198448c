! Queues of either kind of integer, streams in handles, and the device of a rank.
program handles_and_ranks
  use openacc
  implicit none
  integer(acc_handle_kind) :: queue, queues(2), stream
  integer :: a(10), plain
  character(80) :: name, current
  if (acc_get_device_type() == acc_device_multicore .or. acc_get_device_type() == acc_device_host) then
    !$acc set device_num(3)
    call acc_set_device_num(2, acc_device_current)
  end if
  call acc_get_property_string(0, acc_get_device_type(), acc_property_name, name)
  call acc_get_property_string(99, acc_device_current, acc_property_name, current)
  if (name == '' .or. name /= current) error stop 1

  queue = 1
  plain = 2
  stream = acc_get_cuda_stream(queue)
  if (stream /= acc_get_cuda_stream(1)) error stop 2
  call acc_set_cuda_stream(plain, stream)
  a = 1
  call acc_copyin_async(a, 40, queue)
  !$acc kernels async(queue)
  a = a + 1
  !$acc end kernels
  ! The two queues are one stream now.
  call acc_copyout_async(a, plain)
  call acc_wait_async(queue, acc_async_noval)
  queues = [acc_async_sync, plain]
  if (acc_wait_any(2, queues) /= 2 .or. acc_wait_any(1, [plain]) /= 1) error stop 3
  call acc_wait(queue)
  if (any(a /= 2) .or. .not. acc_async_test(queue)) error stop 4
  print '(a)', 'ok'
end program

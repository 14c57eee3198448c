subroutine illegal(a, rest, total, flag)
  real :: a(99), rest(*), total
  logical :: flag
  !$acc enter data copy(a) ! <- not allowed
  !$acc update ! <- needs a clause
  !$acc wait if(flag) if(flag) ! <- twice
  !$acc enter data copyin(rest) ! <- assumed-size
  !$acc enter data copyin(a(1:99:2)) ! <- stride
  !$acc enter data attach(a) ! <- pointer
  !$acc set device_type(nvdia) ! <- nvidia
  !$acc parallel device_type(nvidia) copy(a) ! <- cannot follow
  !$acc end parallel
  !$acc serial num_gangs(2) ! <- not allowed
  !$acc end serial
  !$acc parallel vector_length(0) ! <- positive
  !$acc end parallel
  !$acc parallel loop seq gang ! <- combined
  do i = 1, 99
  end do
  !$acc parallel loop reduction(*:total) reduction(+:total) ! <- two operators
  do i = 1, 99
  end do
  !$acc parallel loop reduction(max:flag) ! <- cannot reduce
  do i = 1, 99
  end do
end subroutine

subroutine unlisted(a, factor)
  real :: a(9), factor
  !$acc serial default(none)
  a = 1 ! <- default(none)
  print *, factor ! <- default(none)
  !$acc end serial
end subroutine

subroutine captured_for_good(b)
  !$acc enter data copyin(capture: b) ! <- compute constructs
end subroutine

! Right code that looks like a mistake to a simpler check.
program right
  implicit none
  integer, parameter :: n = 100
  integer :: a(n), b(n), i, kept

  call foreign_code_writes()
  call foreign_code_keeps_an_address()
  call foreign_code_has_the_device_address()
  call equal_values()
  call strided_arguments()
  call padded_types()
  call scalars_used_again()
  call reused_memory(1)
  call reused_memory(2)
  print '(a)', 'ok'

contains

  subroutine foreign_code_writes()
    a = 77
    !$acc data copyin(a) create(b)
    !$acc kernels
    a = 1
    !$acc end kernels
    call mpi_send(a, 0)
    ! It writes what the host held already.
    call mpi_recv(a, n)
    if (any(a /= 77)) error stop 1
    !$acc update device(a)
    call look_at(a)
    !$acc kernels
    b = a
    !$acc end kernels
    !$acc end data
  end subroutine

  subroutine foreign_code_keeps_an_address()
    a = 0
    !$acc data copyin(a) create(zero: b)
    call mpi_irecv(a(5))
    call look_at(b)
    !$acc kernels
    a = 1 + b
    !$acc end kernels
    call mpi_wait()
    if (a(5) /= 88) error stop 2
    !$acc end data
  end subroutine

  subroutine foreign_code_has_the_device_address()
    !$acc data create(a) copyout(b)
    !$acc host_data use_device(a)
    call mpi_recv(a, n)
    call mpi_send(a, n)
    !$acc end host_data
    !$acc kernels
    b = a
    !$acc end kernels
    !$acc end data
    if (any(b /= 77)) error stop 3
  end subroutine

  ! Both sides compute the same, and all iterations store the same.
  subroutine equal_values()
    logical :: found(1)
    a = 0; found = .false.
    !$acc data copyin(a)
    a = 4
    !$acc kernels
    a = 4
    !$acc end kernels
    kept = sum(a)
    !$acc parallel loop copy(found)
    do i = 1, n
      if (a(i) == 4) found(1) = .true.
    end do
    !$acc end data
    if (kept /= 4*n .or. .not. found(1)) error stop 4
  end subroutine

  ! The compiler copies such an argument in and out, whatever the callee does with it.
  subroutine strided_arguments()
    a = 0
    !$acc data copyin(a)
    !$acc kernels
    a = 1
    !$acc end kernels
    call set_first(a(1:n:2))
    if (a(1) /= 5) error stop 5
    !$acc update device(a(1:1))
    !$acc kernels
    b = a
    !$acc end kernels
    !$acc end data
  end subroutine

  subroutine set_first(x)
    integer :: x(*)
    x(1) = 5
  end subroutine

  subroutine padded_types()
    type :: particle
      integer(1) :: kind
      real(8) :: mass
    end type
    type(particle) :: p(n), q(n)
    !$acc parallel loop create(p) copyout(q)
    do i = 1, n
      p(i)%kind = 1
      p(i)%mass = i
      q(i) = p(i)
    end do
    p = q
    if (p(n)%mass /= n) error stop 6
  end subroutine

  subroutine scalars_used_again()
    integer :: scratch, pass
    scratch = 77
    do pass = 1, 2
      !$acc serial copy(a)
      if (a(1) > 0) scratch = 1
      if (a(1) > 0) a(2) = scratch
      !$acc end serial
    end do
    call mpi_recv(scratch, 1)
    !$acc serial firstprivate(scratch) copy(a)
    scratch = scratch + 1
    a(1) = scratch
    !$acc end serial
    if (scratch /= 77 .or. a(1) /= 78) error stop 8
  end subroutine

  ! What the first call leaves on the device must not haunt the memory of the second.
  subroutine reused_memory(pass)
    integer, intent(in) :: pass
    integer :: local(n)
    integer, allocatable :: heap(:)
    allocate (heap(n))
    if (pass == 1) then
      !$acc kernels create(local, heap)
      local = 1
      heap = 1
      !$acc end kernels
    else
      call mpi_recv(local, n)
      call mpi_recv(heap, n)
      if (any(local /= heap)) error stop 7
    end if
  end subroutine
end program

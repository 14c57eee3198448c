! What each data clause moves, and what it leaves. Where memory is shared, only the results are checked.
program data_clauses
  use openacc
  implicit none
  integer, parameter :: n = 100
  integer :: a(n), b(n), c(n), i
  logical :: separate

  separate = all(acc_get_device_type() /= [acc_device_host, acc_device_multicore])
  call directions()
  call zeroed()
  call maybe_present()
  call conditions()
  call updates()
  call device_addresses()
  call attachments()
  call assumed_size(a)
  call strings('abcdef')
  print '(a)', 'ok'

contains

  subroutine directions()
    a = 1; b = 2; c = 3
    !$acc data copyin(a) copyout(b(11:20)) create(c)
    if (separate .and. (acc_is_present(b) .or. .not. acc_is_present(c))) error stop 1
    !$acc parallel loop
    do i = 11, 20
      c(i) = a(i) + 10
      b(i) = c(i)
      a(i) = 0
    end do
    !$acc end data
    if (any(b(11:20) /= 11) .or. b(10) /= 2 .or. b(21) /= 2) error stop 2
    if (separate .and. (any(a /= 1) .or. any(c /= 3))) error stop 3
    !$acc serial copy(a(5))
    a(5) = a(5) + 1
    !$acc end serial
    if (a(5) /= 2) error stop 4
    b = 0
    !$acc serial private(b)
    b = 1
    c = b
    !$acc end serial
    if (any(b /= 0) .or. any(c /= 1)) error stop 18
  end subroutine

  subroutine zeroed()
    if (.not. separate) return
    a = 1; b = 1
    !$acc parallel loop create(zero: a) copyout(zero: b)
    do i = 1, n
      b(i) = b(i) + a(i) + 5
    end do
    if (any(b /= 5)) error stop 5
  end subroutine

  subroutine maybe_present()
    logical :: there
    integer(8) :: address
    a = 1; b = 1
    !$acc data copyin(a)
    !$acc data no_create(a, b)
    there = acc_is_present(b)
    if (separate .and. there) error stop 6
    !$acc parallel loop
    do i = 1, n
      a(i) = 2
      if (there) b(i) = 2
    end do
    !$acc serial copyout(address)
    address = loc(b(1))
    if (there) b(1) = 2
    !$acc end serial
    if (address /= loc(b)) error stop 16
    !$acc end data
    !$acc update self(a, b) if_present
    !$acc end data
    if (any(a /= 2)) error stop 7
  end subroutine

  ! A region that `if` or `self` keeps on the host works on the host's data.
  subroutine conditions()
    a = 0
    !$acc data copyin(b) if(a(1) == 1)
    !$acc enter data create(b) if(a(1) == 1)
    if (separate .and. acc_is_present(b)) error stop 8
    !$acc end data
    !$acc enter data copyin(a)
    !$acc kernels if(n < 0)
    a = a + 1
    !$acc end kernels
    !$acc parallel loop self
    do i = 1, n
      a(i) = a(i) + 1
    end do
    !$acc serial self(n > 0)
    a = a + 1
    !$acc end serial
    !$acc update self(a) if(n < 0)
    !$acc exit data copyout(a) if(n < 0)
    if (any(a /= 3)) error stop 9
    !$acc enter data create(a)
    !$acc exit data delete(a) finalize
    if (separate .and. acc_is_present(a)) error stop 10
  end subroutine

  subroutine updates()
    integer :: grid(0:5, -2:3), expected(0:5, -2:3)
    grid = 0
    !$acc enter data copyin(grid)
    grid(1:3, 0) = 7
    !$acc update device(grid(1:3, 0))
    !$acc kernels default(present)
    grid = grid + 1
    !$acc end kernels
    expected = grid
    expected(5:1:-2, -2:3:2) = 1
    expected(1:3:2, 0) = 8
    expected(0, 3) = 1
    !$acc update self(grid(5:1:-2, -2:3:2)) host(grid(0, 3))
    !$acc exit data delete(grid)
    if (separate .and. any(grid /= expected)) error stop 11
  end subroutine

  subroutine device_addresses()
    a = 1; b = 1
    !$acc data copy(a)
    !$acc host_data use_device(a)
    call double_on_device(a)
    !$acc end host_data
    !$acc host_data use_device(b) if_present
    b(1) = 2
    !$acc end host_data
    !$acc host_data use_device(a) if(n < 0)
    b(2) = a(1)
    !$acc end host_data
    !$acc end data
    if (any(a /= 2) .or. b(1) /= 2 .or. b(2) /= merge(1, 2, separate)) error stop 12
  end subroutine

  subroutine double_on_device(x)
    integer :: x(n), k
    integer(8) :: addresses(n)
    !$acc parallel loop deviceptr(x)
    do k = 1, n
      x(k) = 2*x(k)
      addresses(k) = loc(x(k))
    end do
    if (addresses(1) /= loc(x)) error stop 17
  end subroutine

  ! The index of `rows` varies, so the kernel follows the pointers in the device's copy.
  subroutine attachments()
    type :: row
      integer, pointer :: values(:) => null()
    end type
    type(row) :: rows(2)
    integer, target :: first(n), second(n)
    integer :: k
    first = 1; second = 2
    rows(1)%values => first
    rows(2)%values => second
    !$acc enter data copyin(first, second, rows)
    !$acc enter data attach(rows(1)%values)
    !$acc parallel loop attach(rows(2)%values)
    do k = 1, 2
      rows(k)%values(1) = 10*k
    end do
    !$acc exit data detach(rows(1)%values)
    ! A pointer that is no longer attached is copied like any other bytes.
    nullify (rows(1)%values)
    !$acc update device(rows)
    k = 1
    !$acc serial copy(k)
    if (associated(rows(k)%values)) k = 0
    !$acc end serial
    !$acc exit data copyout(first, second) delete(rows)
    if (first(1) /= 10 .or. second(1) /= 20 .or. k /= 1) error stop 13
  end subroutine

  subroutine assumed_size(x)
    integer :: x(10, *), k
    x(:, 1:10) = 0
    !$acc data copy(x(:, 3:4))
    !$acc parallel loop
    do k = 1, 10
      x(k, 4) = k
    end do
    !$acc end data
    if (sum(x(:, 1:10)) /= 55) error stop 14
  end subroutine

  subroutine strings(text)
    character(*), intent(in) :: text
    character(len(text)) :: reversed(2)
    integer :: k
    !$acc parallel loop copyin(text) copyout(reversed(2:2))
    do k = 1, len(text)
      reversed(2) (k:k) = text(len(text) + 1 - k:len(text) + 1 - k)
    end do
    if (reversed(2) /= 'fedcba') error stop 15
  end subroutine
end program

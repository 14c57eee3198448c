! Iterations of `do concurrent` set and then use the same storage, under one name or two.
! flags: -stdpar
module shared_storage
  implicit none
  integer :: current
  !$acc declare create(current)
  type holder
    integer :: w(10)
  end type
contains
  pure subroutine fill(w, i)
    integer, intent(out) :: w(:)
    integer, intent(in) :: i
    w = i
  end subroutine
  pure subroutine fill_and_add(w, i, total)
    integer, intent(out) :: w(:), total
    integer, intent(in) :: i
    w = i
    total = sum(w)
  end subroutine
  pure subroutine set_one(a, n, i)
    integer, intent(in) :: n, i
    integer, intent(inout) :: a(n)
    a(i) = 5*i
  end subroutine
  pure integer function twice()
    twice = 2*current
  end function
  subroutine through_dummy(w, a)
    integer :: w(:, :), a(:), i
    do concurrent(i=1:size(a))
      call fill_and_add(w(:, mod(i, 2) + 1), i, a(i))
    end do
  end subroutine
end module

program p
  use shared_storage
  implicit none
  integer, parameter :: n = 150
  integer :: a(n), w(10), columns(10, 2), line(n + 1), i, plain, first, second
  integer, target :: k, long(n + 1)
  integer, pointer :: q, shifted(:)
  type(holder) :: v
  equivalence(first, second)
  k = 0; plain = 0; first = 0; w = 0; long = 0
  q => k
  shifted => long(2:)

  do concurrent(i=1:n)
    call fill(w, i)
    a(i) = sum(w)
  end do
  call check(10, 'reused array')
  do concurrent(i=1:n)
    call fill(v%w, i)
    a(i) = 2*sum(v%w)
  end do
  call check(20, 'component')
  call through_dummy(columns, a)
  call check(10, 'section of a dummy')
  do concurrent(i=1:n)
    current = i
    a(i) = twice()
  end do
  call check(2, 'module variable')
  do concurrent(i=1:n)
    k = i
    a(i) = q
  end do
  call check(1, 'read through a pointer')
  do concurrent(i=1:n)
    q = 2*i
    a(i) = q
  end do
  call check(2, 'set through a pointer')
  associate (x => plain, part => w(1:5))
    do concurrent(i=1:n)
      plain = i
      a(i) = x
    end do
    call check(1, 'associated scalar')
    do concurrent(i=1:n)
      part = 2*i
      a(i) = w(mod(i, 5) + 1)
    end do
    call check(2, 'associated array')
    !$acc parallel loop auto
    do i = 1, n
      plain = i
      a(i) = x
    end do
    call check(1, 'auto, associated')
  end associate
  do concurrent(i=1:n)
    first = 2*i
    a(i) = second
  end do
  call check(2, 'equivalence')
  do concurrent(i=1:n)
    line(i) = i
    line(i + 1) = 2*i
    a(i) = line(i) + line(i + 1)
  end do
  call check(3, 'overlapping elements')
  do concurrent(i=1:n)
    long(i) = i
    shifted(i) = 3*i
    a(i) = long(i) + shifted(i)
  end do
  call check(4, 'overlapping names')
  do concurrent(i=1:n)
    call set_one(a(n:1:-1), n, i)
  end do
  a = a(n:1:-1)
  call check(5, 'argument that is copied')

  k = -1
  !$acc parallel loop auto
  do i = 1, n
    k = i
    a(i) = q
  end do
  call check(1, 'auto, read through a pointer')
  if (k /= -1) error stop 'a scalar is firstprivate'
  !$acc parallel loop auto
  do i = 1, n
    q = 2*i
    a(i) = k
  end do
  call check(2, 'auto, set through a pointer')
  !$acc parallel loop auto
  do i = 1, n
    first = i
    a(i) = second
  end do
  call check(1, 'auto, equivalence')
  print '(a)', 'ok'
contains
  subroutine check(factor, what)
    integer, intent(in) :: factor
    character(*), intent(in) :: what
    integer :: j
    if (any(a /= [(factor*j, j=1, n)])) error stop what
  end subroutine
end

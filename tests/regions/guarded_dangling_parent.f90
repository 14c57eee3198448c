! A region follows a pointer only if a flag says so; otherwise the pointer is undefined.
module m
  type field
    real, allocatable :: v(:)
  end type
  type model
    type(field), pointer :: extra
    logical :: has_extra
  end type
contains
  subroutine step(x, a)
    type(model) :: x
    real :: a(100)
    integer :: i
    logical :: has
    has = x%has_extra
    !$acc parallel loop
    do i = 1, 100
      if (has) a(i) = a(i) + x%extra%v(i)
      a(i) = 2 * a(i)
    end do
  end subroutine
end module
program p
  use m
  type(field), pointer :: pool(:)
  type(model) :: x
  real :: a(100)
  allocate(pool(1000000))
  x%extra => pool(500000)
  deallocate(pool)
  x%has_extra = command_argument_count() > 0
  a = 1
  call step(x, a)
  if (any(a /= 2)) error stop
  print '(a)', 'ok'
end

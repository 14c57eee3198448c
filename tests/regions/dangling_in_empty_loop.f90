! Only a loop that has no iterations uses these undefined pointers, and this subscript.
program p
  implicit none
  type field
    real, allocatable :: v(:)
  end type
  type model
    type(field), pointer :: extra
  end type
  type(field), pointer :: pool(:)
  real, pointer :: numbers(:), gone(:)
  type(model) :: x
  type(field) :: fields(2)
  real :: a(100)
  integer :: i, n, k
  allocate(pool(1000000), numbers(20000000))
  x%extra => pool(500000)
  gone => numbers(10000000:)
  deallocate(pool, numbers)
  n = command_argument_count()
  k = n + 100000000
  a = 1
  !$acc parallel loop
  do i = 1, n
    a(i) = x%extra%v(i) + gone(i) + fields(k)%v(i)
  end do
  if (any(a /= 1)) error stop
  print '(a)', 'ok'
end

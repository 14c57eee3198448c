! flags: -fopenmp
! Components that are mapped one by one, `update` of a whole structure, and a module's allocatable in a device procedure.
module structures_state
  implicit none
  type :: field
    real, allocatable :: u(:)
  end type
  type :: grid
    integer :: n
    real :: step, a(0:9), b(0:9)
    type(field) :: fields(2)
    class(field), allocatable :: any
  end type
  real, allocatable :: weights(:)
  !$omp declare target(weights)
contains
  real function weight(i)
    !$omp declare target
    integer, intent(in) :: i
    weight = weights(i)
  end function

  subroutine advance(g)
    type(grid), intent(inout) :: g
    integer :: i
    !$omp target teams distribute parallel do
    do i = 0, g%n - 1
      g%b(i) = g%a(i)*g%step + lbound(g%a, 1)
    end do
  end subroutine

  subroutine enter(values)
    real, intent(in) :: values(:)
    !$omp target enter data map(to: values)
  end subroutine

  subroutine double(u)
    real, intent(inout) :: u(4)
    !$omp target
    u = 2*u
    !$omp end target
  end subroutine
end module

program structures
  use structures_state
  implicit none
  type(grid) :: g
  real :: sums(4)
  integer :: i

  g%n = 10; g%step = 3; g%a = [(i, i = 0, 9)]; g%b = 0
  !$omp target data map(to: g%a, g%n) map(from: g%b)
  call advance(g)
  !$omp end target data
  if (any(g%b /= 3*g%a)) error stop 1

  !$omp target data map(to: g%a(0:3))
  !$omp target map(from: g%a(6:9))
  g%a(6:9) = -1
  !$omp end target
  !$omp end target data
  if (any(g%a(5:6) /= [5, -1])) error stop 5

  allocate(g%fields(2)%u(4), source=1.0)
  !$omp target enter data map(to: g)
  !$omp target enter data map(to: g%fields(2)%u)
  call double(g%fields(2)%u)
  !$omp target update from(g)
  if (any(g%fields(2)%u /= 2)) error stop 2
  g%fields(2)%u = 5
  !$omp target update to(g%fields)
  call double(g%fields(2)%u)
  !$omp target exit data map(from: g%fields(2)%u)
  !$omp target exit data map(delete: g)
  if (any(g%fields(2)%u /= 10)) error stop 3

  allocate(g%any)
  allocate(g%any%u(4), source=3.0)
  !$omp target data map(to: g, g%any%u)
  call double(g%any%u)
  !$omp target update from(g)
  !$omp end target data
  if (any(g%any%u /= 6)) error stop 6

  weights = [1, 2, 3, 4]
  call enter(weights)
  !$omp target teams distribute parallel do map(from: sums)
  do i = 1, 4
    sums(i) = i + weight(i)
  end do
  !$omp target exit data map(delete: weights)
  if (any(sums /= [2, 4, 6, 8])) error stop 4
  print '(a)', 'ok'
end program

! flags: -fopenmp
program declared
  use located, only: spot, bag, highest => best
  implicit none
  type(spot) :: tops(2)
  type(bag) :: found
  integer :: i

  found = bag([1000])
  !$omp parallel do reduction(highest:tops) reduction(+:found) num_threads(4)
  do i = 1, 100
    if (100 - abs(i - 37) > tops(1)%value) tops(1) = spot(100 - abs(i - 37), i)
    if (i > tops(2)%value) tops(2) = spot(i, -i)
    if (mod(i, 10) == 0) found%items = [found%items, i]
  end do
  if (any(tops%at /= [37, -100]) .or. size(found%items) /= 11 .or. sum(found%items) /= 1550) error stop 1
  call of_numbers()
  print *, 'ok'
contains
  subroutine of_numbers()
    !$omp declare reduction(size_of : integer, real(8) : omp_out = max(abs(omp_out), abs(omp_in)))
    integer :: k
    real(8) :: x
    k = 0; x = 1
    !$omp parallel num_threads(3) reduction(size_of:k, x)
    !$omp master
    k = -7; x = -2.5d0
    !$omp end master
    !$omp end parallel
    if (k /= 7 .or. x /= 2.5d0) error stop 2
  end subroutine
end program

! Runs the same Fortran in a compute region and on the host.
module work
  implicit none
  type :: particle
    real :: position(3) = 0
    complex :: phase = (1, 0)
  end type

contains

  ! Its body is visible, so it needs no `routine`.
  pure real function score(p, m, bias)
    type(particle), intent(in) :: p
    integer, intent(in) :: m
    real, intent(in), optional :: bias
    real :: powers(m), turn(3, 3), moved(3)
    integer :: k
    forall (k=1:m) powers(k) = k**2
    where (powers > 4)
      powers = -powers
    elsewhere
      powers = 2*powers
    end where
    turn = reshape([0, 1, 0, -1, 0, 0, 0, 0, 1], [3, 3])
    moved = matmul(turn, p%position)
    associate (x => moved(1), z => p%phase*conjg(p%phase))
      score = x + real(z) + sum(powers) + maxval(moved) + dot_product(moved, p%position) + maxloc(powers, 1)
    end associate
    k = 0
10  k = k + 1
    if (k*k < m) go to 10
    score = score + k
    if (present(bias)) score = score + bias
  end function

  subroutine scores(particles, results, bias, offsets)
    type(particle), intent(in) :: particles(:)
    real, intent(out), target :: results(:)
    real, intent(in), optional :: bias, offsets(:)
    real, pointer :: mine
    type(particle) :: copy
    integer :: i
    !$acc parallel loop private(mine, copy)
    do i = 1, size(particles)
      mine => results(i)
      copy = particles(i)
      mine = score(copy, 1 + mod(i, 5), bias)
      if (present(offsets)) mine = mine + offsets(i)
      select case (mod(i, 3))
      case (0)
        cycle
      case (1)
        mine = -mine
      end select
    end do
  end subroutine
end module

program fortran_in_kernels
  use work
  implicit none
  integer, parameter :: n = 50
  type(particle) :: particles(n)
  real :: results(n), expected(n), signs(n), table(n, 3), total
  integer :: i

  particles = [(particle([i, 2*i, 3], cmplx(i, 1)), i=1, n)]
  signs = [(merge(-1, 1, mod(i, 3) == 1), i=1, n)]
  expected = [(score(particles(i), 1 + mod(i, 5)), i=1, n)]
  call scores(particles, results)
  if (any(results /= signs*expected)) error stop 1
  call scores(particles, results, 2.0, signs)
  if (any(results /= signs*(expected + 2 + signs))) error stop 2

  !$acc kernels
  forall (i=1:n) table(i, :) = particles(i)%position
  where (table > 40) table = 0
  table(2:, 1) = table(:n - 1, 1)
  results = sum(table, 2)
  total = maxval(results) + count(table == 0)
  !$acc end kernels
  if (total /= 62 + 39) error stop 3
  call walk_a_list()
  print '(a)', 'ok'

contains

  subroutine walk_a_list()
    type :: node
      real, allocatable :: values(:)
      type(node), pointer :: next => null()
    end type
    type(node), target :: head, tail
    type(node), pointer :: current
    head = node([1.0, 2.0], tail)
    tail = node([4.0])
    total = 0
    !$acc serial copyin(head, head%values, head%next, head%next%values) private(current) copy(total)
    current => head
    do while (associated(current))
      total = total + sum(current%values)
      current => current%next
    end do
    !$acc end serial
    if (total /= 7) error stop 4
  end subroutine
end program

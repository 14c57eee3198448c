program host
  use grid, passes => sweeps
  implicit none
  integer(1) :: tiny = -5
  integer(2) :: short
  integer :: i, sweeps
  integer(8) :: long
  real :: narrow
  real(8) :: broad
  real(10) :: extended
  real(16) :: quad
  complex :: z
  complex(8) :: zz
  logical :: yes
  logical(1) :: no
  character(5) :: word, words(2)
  character(2, kind=4) :: wide
  character(:), allocatable :: grown, lines(:)
  real :: field(0:2, 2)
  integer, target :: row(-1:8), one
  integer, allocatable :: table(:, :), never(:)
  integer, pointer :: every(:), back(:), nothing(:), scalar
  type(cell), target :: c
  type(cell), allocatable :: cells(:)
  type(node), target :: first, second
  type(link), target :: between
  class(point), allocatable :: any
  integer :: count, flags(2), same
  real :: scale
  common /state/ count, scale, flags
  equivalence(same, flags(2))
  integer, parameter :: limit = 12

  short = 300; long = 2_8**40; narrow = 0.5; broad = 1.25d0; extended = 2.5_10; quad = 3.5_16
  z = (1, -2); zz = (3, 4); yes = .true.; no = .false.; sweeps = -1
  word = 'hello'; words = ['ab   ', 'cdefg']; wide = 4_'xy'; grown = 'deferred'; lines = ['one', 'two']
  field = reshape([1, 2, 3, 4, 5, 6], [3, 2])
  row = [(10*i, i = -1, 8)]
  allocate (table(2:3, -1:0), source=reshape([1, 2, 3, 4], [2, 2]))
  every(5:) => row(0:8:4); back => row(3:1:-1); nothing => null(); one = 1; scalar => one
  allocate (c%values(0:1, 3:3), source=9.0)
  c%view => row(1:5:2); c%label = 'north'; c%corners(1)%y = 8
  allocate (cells(2))
  cells(2) = c
  first = node(1, between, second); second = node(2, null(), first); between%to => second
  any = c
  count = 4; scale = 0.75; flags = [5, 6]
  allocate (levels(-1:0), source=[0.5, 1.5])
  call relax(field, 2, 2.0) ! @filled
  call dummies(row(::3), table, row, 'assumed', words, table, 3, c)
  call inner(5)
  call count_up(one)
  block
    integer :: short(2)
    short = 77
    associate (middle => row(2:6:2), total => sum(short))
      one = total + middle(1) ! @associated
    end associate
  end block
  do concurrent(integer :: k = 1:3)
    row(k) = k ! @concurrent
  end do
  select type (it => any)
  type is (cell)
    one = it%owner ! @selected
  end select
  print '(a)', 'ok' ! @ending
contains
  subroutine inner(step)
    integer :: step
    long = long + step ! @contained
  end subroutine

  subroutine count_up(k)
    integer :: k, j
    do j = 1, 2
      if (j == 1) then
        k = 5
      else
        k = 6
      end if
    end do
  end subroutine

  subroutine dummies(strided, shaped, sized, text, texts, ranked, n, object, absent)
    integer :: n, strided(0:), shaped(:, :), sized(2, *), ranked(..)
    character(*) :: text, texts(:)
    class(point) :: object
    integer, optional :: absent(:)
    integer :: automatic(-n:-1)
    character(n) :: cut
    automatic = [7, 8, 9]
    cut = text
    one = n ! @passed
  end subroutine
end program

! Array expressions, overlap, masks, reallocation and the ways to pass an array.
program arrays
  implicit none
  integer :: a(6), m(2, 3), order(3), i, j, n
  integer, allocatable :: grown(:), table(:, :)
  integer, target :: store(12)
  integer, pointer :: view(:), matrix(:, :)
  logical :: odd(6)
  integer(16), allocatable :: long(:, :)

  n = 6
  a = [(i, i = 1, n)]
  a(2:) = a(:5)
  if (any(a /= [1, 1, 2, 3, 4, 5])) error stop 'a shift onto itself'
  a = a(n:1:-1) + a(1)
  if (any(a /= [6, 5, 4, 3, 2, 2])) error stop 'a reversal that reads one element'
  order = [3, 1, 2]
  order(order) = [10, 20, 30]
  if (any(order /= [20, 30, 10])) error stop 'a vector subscript that is assigned to'

  a = [(i, i = 1, n)]
  odd = mod(a, 2) == 1
  where (a > 4)
    a = 0
  elsewhere (a < 2)
    a = sum(a)
  elsewhere
    where (odd) a = -a
  end where
  if (any(a /= [10, 2, -3, 4, 0, 0])) error stop 'masks are fixed before the assignments'
  forall (i = 1:2, j = 1:3, i /= j) m(i, j) = 10*i + j
  forall (i = 1:2) m(i, i) = 0
  forall (j = 1:3) m(:, j) = m(:, 4 - j)
  if (any(m /= reshape([13, 23, 12, 0, 0, 21], [2, 3]))) error stop 'forall reads before it writes'

  grown = [integer ::]
  do i = 1, 4
    grown = [grown, i*i]
  end do
  grown = grown(2:)
  if (size(grown) /= 3 .or. lbound(grown, 1) /= 1 .or. grown(3) /= 16) error stop 'reallocation'
  allocate (table(0:1, -1:1), source=m)
  table = table + 1
  if (any(lbound(table) /= [0, -1])) error stop 'an array of the right shape keeps its bounds'
  long = -table
  if (any(long >= 0) .or. leadz(-1_16 + 0*long(1, 1)) /= 0) error stop 'negative integers of kind 16'
  deallocate (long)
  long = table
  if (any(lbound(long) /= [0, -1]) .or. any(lbound(int(table, 16)) /= 1)) error stop 'bounds and conversion'
  table = transpose(table)
  if (any(ubound(table) /= [3, 2]) .or. table(3, 2) /= 22) error stop 'transpose onto itself'
  allocate (table(1, 1), stat=i)
  if (i == 0) error stop 'allocating twice'

  store = [(i, i = 1, 12)]
  matrix(0:2, 1:4) => store
  view(5:) => matrix(1, ::2)
  if (any(view /= [2, 8]) .or. ubound(view, 1) /= 6 .or. is_contiguous(view)) error stop 'remapping'
  if (.not. associated(view, store(2:8:6)) .or. associated(view, store(2:3))) error stop 'associated'
  call negate(view, 2)
  call negate(store(11), 2)
  if (any(pack(store, store < 0) /= [-2, -8, -11, -12])) error stop 'copy-out and sequence association'
  if (any([total(m), total(a(::2)), total(7)] /= [69, 7, 7])) error stop 'assumed rank'

  a = [3, 9, 1, 9, 4, 1]
  if (any([maxloc(a), maxloc(a, back=.true.), minloc(a, mask=a > 1), findloc(a, 4)] /= [2, 4, 1, 5])) &
    error stop 'locations'
  if (any(cshift(a, -n/3) /= [4, 1, 3, 9, 1, 9]) .or. any(eoshift(a, 4, -1) /= [4, 1, -1, -1, -1, -1])) &
    error stop 'shifts'
  if (any(sum(m, dim=n/3) /= [25, 44]) .or. any(matmul(a(:2), m) /= [246, 36, 189])) error stop 'reductions'
  if (any(unpack(a, odd, 0) /= [3, 0, 9, 0, 1, 0])) error stop 'unpack'
  m = reshape(a(:4), [2, 3], pad=[0], order=[2, 1])
  if (any(m(2, :) /= [9, 0, 0]) .or. count(spread(odd, 1, 3)) /= 9) error stop 'reshape and spread'
  if (maxval(a(2:1)) >= -huge(1) + 1 .or. product(a(n:1)) /= 1) error stop 'empty arrays'
  a = plus_first(a)
  if (any(a /= [6, 12, 4, 12, 7, 4])) error stop 'an elemental function that reads its host'
  if (paired(1.0) /= 1 .or. paired(1.0, 2) /= (1, 2)) error stop 'an absent imaginary part'
  print '(a)', 'ok'
contains
  elemental integer function plus_first(value)
    integer, intent(in) :: value
    plus_first = value + a(1)
  end function

  complex function paired(x, y)
    real, intent(in) :: x
    integer, intent(in), optional :: y
    paired = cmplx(x, y)
  end function

  subroutine negate(values, count)
    integer, intent(in) :: count
    integer, intent(inout) :: values(count)
    values = -values
  end subroutine

  integer function total(values)
    integer, intent(in) :: values(..)
    select rank (values)
    rank (0)
      total = values
    rank (1)
      total = sum(values)
    rank (2)
      total = sum(values)
    end select
  end function
end program

! flags: -Wall -fopenmp
subroutine careless(a, n, spare, total, count) ! <- `spare` is never used ! <- `count` has `intent(out)`
  implicit none
  integer, intent(in) :: n
  real(8), intent(in) :: a(n, n)
  real(8), intent(out) :: total
  integer, intent(out) :: count
  real :: idle, narrow, before, work(3) ! <- `idle` is never used
  integer :: i, j, whole, spare
  character(4) :: short
  character(9) :: long
  do j = 1, n
    do i = 1, n
      if (a(i, j) > 0) total = total + a(i, j) ! <- `total` is read before
    end do
  end do
  do i = 1, n
    narrow = before ! <- `before` is read before
    before = i
  end do
  print *, work(2) ! <- `work` is read before
  narrow = total ! <- real(8) is converted to real(4)
  narrow = 0.1d0 ! <- real(8) is converted to real(4)
  whole = narrow ! <- real(4) is converted to integer(4)
  long = 'too long a text' ! <- cut to 9
  short = long ! <- cut to 4
  print *, whole, short
end

real function nothing(x) ! <- `nothing` is never set
  print *, x
end

subroutine careful(n, x, bits, text)
  implicit none
  integer, intent(in) :: n
  real, intent(out) :: x
  integer, intent(out) :: bits
  character(*), intent(out) :: text
  integer :: i, k, index, status, given, mold, later, inner, listed, aliased, sized(4)
  real :: previous, twice, y
  real(8) :: wide
  character(3) :: code
  namelist /group/ listed
  twice(y) = 2*y
  do i = 1, n
    if (i > 1) x = previous
    previous = twice(real(i))
  end do
  read (*, *, iostat=status) k
  read (*, nml=group)
  write (text, '(i0)') status + k + listed + sum([(index, index = 1, 3)]) + size(sized)
  call fill(given)
  associate (other => aliased)
    other = given
  end associate
  bits = transfer(x, mold) + aliased
  go to 20
10 print *, later
  return
20 later = 1
  call set_inner
  wide = inner
  x = real(wide)
  x = 0.5d0
  code = 'ab     '
  if (code == 'ab') go to 10
contains
  subroutine set_inner
    inner = 1
  end subroutine
end

subroutine set_by_others
  integer :: i, j, last, table(2)
  data (table(j), j = 1, 2) /1, 2/
  !$omp parallel do lastprivate(last)
  do i = 1, 9
    last = i
  end do
  print *, last, table
end subroutine

use upper
use lower, only: node
implicit none
type(leaf) :: first
type(pair) :: couple
real, target :: cells(10)
character(20) :: line = '&group secret=42 /'
integer :: i

if (any(sign(1., zeros) /= [1, -1, -1, 1]) .or. lbound(zeros, 1) /= 0) error stop 1
if (third /= 1/3._16 .or. wide /= (0.1_10, -2) .or. vast + huge(vast) /= 0 .or. quoted /= '"'//achar(10)//char(233)) error stop 2
if (first%inside%code /= 7 .or. any(first%row /= [5, 7]) .or. first%weight /= 1.5) error stop 3
if (first%hook(2) /= 2 .or. associated(first%plain) .or. c_associated(first%address)) error stop 4
block
  type(node) :: second
  second = first%node
  if (second%hook(1) /= 103) error stop 5
end block
couple = pair(6.5)
if (endings /= 1 .or. couple%left /= 6 .or. any(pairs%right(2) /= [3, 5])) error stop 6
if (double(2) /= 4 .or. any(double([1.5, 2.]) /= [3, 4]) .or. double('ab') /= 'abab' .or. ieee_is_nan(1.)) error stop 7

cells = [(i*i, i=1, 10)]
grid_at = loc(cells)
if (grid(-2, 2) /= 36) error stop 8
read (line, group)
call apply(sqrt, 3, cells, *10)
error stop 9
10 if (cells(3) /= 3 .or. any(repeated(2, 'ab') /= ['abab', 'abab'])) error stop 10

!$acc parallel loop
do i = 1, 10
  cells(i) = halved(cells(i))
end do
if (cells(10) /= 50) error stop 11
print '(a)', 'ok'
end

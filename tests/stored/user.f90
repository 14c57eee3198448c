use shapes
implicit none
class(shape), allocatable :: figure
type(square) :: tile
real(wp) :: results(4), sum_of_scaled
integer :: i
character(40) :: line = '&settings total=2.5 /'

if (any(corners /= [0, 4, 6]) .or. title /= 'shapes' .or. unit**2 /= -1 .or. green /= 5) error stop 1
figure = square(name='small', side=3)
if (figure%area() /= 9 .or. tile%extent() /= 4 .or. .not. figure%filled .or. associated(figure%next)) error stop 2
if (any(([1, 2] .plus. absolute(-3)) /= [4, 5]) .or. describe('ab', 2) /= 'abab') error stop 3

tally = 0
hook => visit
call hook(tally)
whole = [7, 8]
read (line, nml=settings)
if (tally /= 1 .or. halves /= 8 .or. total /= 2.5) error stop 4

call fill(results, start=1)
if (total /= 10) error stop 5
allocate (weights(4))
weights = results
!$acc update device(weights)
sum_of_scaled = 0
!$acc parallel loop reduction(+:sum_of_scaled)
do i = 1, 4
  sum_of_scaled = sum_of_scaled + scaled(i)
end do
if (sum_of_scaled /= 30) error stop 6
print '(a)', 'ok'
end

! flags: -finit-real=nan -finit-integer=-7 -finit-logical=true -finit-character=65 -finit-derived -fno-automatic
program initial_values
  use, intrinsic :: ieee_arithmetic
  implicit none
  type point
    real(8) :: x(2)
    integer :: given = 3, open
  end type
  real :: array(1000)
  real(10) :: extended
  complex(16) :: quadruple
  type(point) :: points(2)
  integer :: i, squares(50)

  if (.not. all(ieee_is_nan([array, real(extended), real(quadruple%im), real(points(2)%x)]))) error stop 1
  if (any(points%given /= 3) .or. any(points%open /= -7)) error stop 2
  if (calls() /= -6) error stop 3
  if (calls() /= -5) error stop 4
  call fresh(3)
  call fresh(3)
  !$acc parallel loop
  do i = 1, 50
    squares(i) = square(i)
  end do
  if (squares(50) /= 2500 - 7) error stop 5
  print '(a)', 'ok'
contains
  integer function calls()
    integer :: so_far
    so_far = so_far + 1
    calls = so_far
  end function

  recursive subroutine fresh(n)
    integer, intent(in) :: n
    integer(2) :: automatic(n), scalar
    character(n) :: text
    logical :: flag
    if (any(automatic /= -7) .or. scalar /= -7 .or. text /= 'AAA' .or. .not. flag) error stop 6
    automatic = 0; scalar = 0; text = ''; flag = .false.
  end subroutine

  ! Device code keeps its own locals.
  integer function square(n)
    integer, intent(in) :: n
    integer :: total
    total = total + n*n
    square = total
  end function
end program

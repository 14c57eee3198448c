! A module of its own file, for the programs here.
module grid
  implicit none
  integer, parameter :: halo = -2, primes(3) = [2, 3, 5]
  real(8), parameter :: third = 0.25d0
  character(*), parameter :: title = 'heat'
  integer :: sweeps = 7, shift = 100
  real, allocatable :: levels(:)
  !$acc declare copyin(shift)

  type point
    real :: x = 1.5, y = -2
  end type
  type, extends(point) :: cell
    integer :: owner = 3
    character(3) :: tag = 'abc'
    type(point) :: corners(0:1)
    real, allocatable :: values(:, :)
    integer, pointer :: view(:) => null()
    character(:), allocatable :: label
  end type
  type node
    integer :: key
    type(link), pointer :: edge => null()
    type(node), pointer :: next => null()
  end type
  type link
    type(node), pointer :: to => null()
  end type
contains
  subroutine relax(field, n, weight)
    integer, intent(in) :: n
    real, intent(inout) :: field(0:n, 2)
    real, value :: weight
    integer, save :: calls = 40
    calls = calls + 1
    field = field*weight ! @relaxing
  end subroutine

  real function shifted(x, k)
    !$acc routine seq
    real, intent(in) :: x
    integer, value :: k
    real :: twice
    twice = 2*x
    shifted = twice + k + shift ! @shifting
  end function
end module

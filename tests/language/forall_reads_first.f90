! Each statement in a `forall` reads all that it needs, for all indices, before it changes anything.
module forall_types
  implicit none
  type row
    integer, allocatable :: cells(:)
    character(:), allocatable :: name
    integer, pointer :: link => null()
  end type
  type doubled
    integer :: number
  end type
  interface assignment(=)
    module procedure twice
  end interface
contains
  elemental subroutine twice(to, from)
    type(doubled), intent(out) :: to
    type(doubled), intent(in) :: from
    to%number = 2*from%number
  end subroutine
end module

program forall_reads_first
  use forall_types
  implicit none
  integer, target :: a(3, 3), old(3, 3), ends(3) = [3, 2, 1]
  type(row) :: rows(3)
  type(doubled) :: d(3), e(3, 3)
  character(2) :: words(3) = ['ab', 'cd', 'ef']
  integer :: i, j, none

  old = reshape([(i, i = 1, 9)], [3, 3])
  none = command_argument_count()
  a = old
  forall (i = 1:3)
    where (a(4 - i, :) > 5)
      a(i, :) = -a(4 - i, :)
      a(4 - i, :) = a(i, :)*10
    elsewhere (a(4 - i, :) > 100)
      a(i, :) = a(1, 1)/none
    elsewhere
      a(i, :) = 0
    end where
  end forall
  if (any(a /= reshape([0, 0, 0, -6, 0, 0, -70, -80, -90], [3, 3]))) error stop 'where'

  a = old
  forall (i = 1:3)
    forall (j = 1:ends(i), a(i, j) /= 2)
      a(j, i) = a(i, j)
      a(i, j) = a(j, i) + 10
    end forall
    a(i, ends) = a(4 - i, :)
  end forall
  if (any(a /= reshape([9, 8, 17, 6, 15, 14, 13, 4, 11], [3, 3]))) error stop 'nested'

  do i = 1, 3
    rows(i) = row([(j, j = 1, i)], repeat('x', i), ends(i))
  end do
  forall (i = 1:3)
    rows(i)%cells = [rows(4 - i)%cells, 0]
    rows(i)%name = rows(4 - i)%name
    rows(i)%link => rows(4 - i)%link
    rows(i) = rows(modulo(i, 3) + 1)
    words(i)(:1) = words(4 - i)(2:)
  end forall
  if (any(rows(1)%cells /= [1, 2, 0]) .or. size(rows(3)%cells) /= 4 .or. len(rows(2)%name) /= 1) error stop 'reallocation'
  if (.not. associated(rows(3)%link, ends(3)) .or. any(words /= ['fb', 'dd', 'bf'])) error stop 'pointers and strings'

  d%number = [1, 2, 3]
  e%number = old
  forall (i = 1:3)
    d(i) = d(4 - i)
    where (old(:, i) > 3) e(:, i) = e(i, :)
  end forall
  if (any(d%number /= [6, 4, 2]) .or. any(e%number /= merge(2*transpose(old), old, old > 3))) error stop 'defined'
  print '(a)', 'ok'
end program

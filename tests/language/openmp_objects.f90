! flags: -fopenmp
! Objects under threads: output by their own subroutines, copies by their own assignment, and large private data.
module objects
  implicit none
  type :: counted
    integer, pointer :: users => null()
  contains
    procedure :: share, show
    generic :: assignment(=) => share
    generic :: write(formatted) => show
    final :: leave
  end type
  type :: holder
    type(counted) :: part
  end type
  real(8) :: table(1500000)
  !$omp threadprivate(table)
contains
  subroutine share(to, from)
    class(counted), intent(inout) :: to
    class(counted), intent(in) :: from
    to%users => from%users
    !$omp atomic
    to%users = to%users + 1
  end subroutine

  subroutine leave(this)
    type(counted), intent(inout) :: this
    if (.not. associated(this%users)) return
    !$omp atomic
    this%users = this%users - 1
  end subroutine

  subroutine show(this, unit, style, numbers, status, message)
    class(counted), intent(in) :: this
    integer, intent(in) :: unit, numbers(:)
    character(*), intent(in) :: style
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write(unit, '(i3)', iostat=status) this%users
  end subroutine

  subroutine fill_by_tasks()
    integer :: own(8), i
    own = 0
    call spawn()
    if (any(own /= [(i, i = 1, 8)])) error stop 1
  contains
    subroutine spawn()
      integer :: k
      do k = 1, 8
        !$omp task
        own(k) = k
        !$omp end task
      end do
      !$omp taskwait
    end subroutine
  end subroutine
end module

program main
  use objects
  implicit none
  integer, parameter :: lines = 20000
  type(counted) :: one
  type(holder) :: other
  integer :: unit, i, users, number, total, partial(6)

  call fill_by_tasks()

  allocate(one%users, other%part%users, source=1)
  total = 0
  !$omp parallel firstprivate(one, other) num_threads(3) reduction(+: total)
  table = 1
  total = int(sum(table))
  !$omp end parallel
  if (one%users /= 1 .or. other%part%users /= 1 .or. total /= 3*size(table)) error stop 2

  open(newunit=unit, status='scratch')
  !$omp parallel do num_threads(3)
  do i = 1, lines
    write(unit, '(dt,i7)') one, i
  end do
  rewind(unit)
  total = 0
  do i = 1, lines
    read(unit, *) users, number
    total = total + users*number
  end do
  if (total /= lines*(lines + 1)/2) error stop 3

  ! However small, a loop that shows its partial results has its threads.
  call omp_set_num_threads(3)
  total = 0
  !$omp parallel do reduction(+: total) schedule(static)
  do i = 1, 6
    total = total + 1
    partial(i) = total
  end do
  if (any(partial /= [1, 2, 1, 2, 1, 2])) error stop 4
  print '(a)', 'ok'
end program

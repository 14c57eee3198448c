! An absent pointer or allocatable stays absent in a region that would change it.
program p
  implicit none
  integer, target :: values(2) = 9
  call guarded
  print '(a)', 'ok'
contains
  subroutine guarded(window, array)
    integer, pointer, optional :: window(:)
    integer, allocatable, optional :: array(:)
    logical :: seen(2)
    !$acc serial
    seen = [present(window), present(array)]
    if (present(window)) window => values
    if (present(array)) array = [1, 2]
    !$acc end serial
    !$acc kernels
    if (present(array)) allocate (array(2))
    !$acc end kernels
    if (any(seen)) error stop
  end subroutine
end

program routines_across_files
  use tables
  implicit none
  integer :: box(40, 5, 6), answer, i

  allocate (weights(40))
  weights = [(i, i=1, 40)]
  counts = 100
  linked = 1000
  box = 0
  !$acc update device(weights, counts)
  !$acc serial
  scratch = 10
  !$acc end serial
  !$acc data copyin(linked)
  call fill(box)
  !$acc end data
  if (any(box /= spread(spread(3*weights + 1110, 2, 5), 3, 6))) error stop 1
  deallocate (weights)

  !$acc serial copyout(answer)
  answer = whereabouts()
  !$acc end serial
  if (answer /= 2 .or. whereabouts() /= 1) error stop 2
  print '(a)', 'ok'

contains

  ! The data region lasts as long as the procedure runs.
  subroutine fill(values)
    integer :: values(:, :, :)
    !$acc declare copy(values)
    !$acc parallel num_gangs(4) num_workers(2) present(values)
    call fill_box(values)
    !$acc end parallel
    if (size(values) > 0) return
    error stop 3
  end subroutine
end program

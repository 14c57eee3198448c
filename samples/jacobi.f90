! The heat in a plate, by Jacobi sweeps. The plate stays on the device until the sweeps have settled.
program jacobi
  implicit none
  integer, parameter :: n = 12, most_sweeps = 2000
  real(8), parameter :: tolerance = 1d-6
  real(8) :: heat(0:n + 1, 0:n + 1), next(n, n), exact(0:n + 1, 0:n + 1), change
  integer :: i, j, sweep

  ! Each value of this field is the mean of its four neighbours, so its edges must give it back.
  do j = 0, n + 1
    do i = 0, n + 1
      exact(i, j) = real(i*i - j*j, 8)/n**2 + 1
    end do
  end do
  heat = exact
  heat(1:n, 1:n) = 0

  !$acc data copy(heat) create(next)
  do sweep = 1, most_sweeps
    change = 0
    !$acc parallel loop collapse(2) reduction(max:change)
    do j = 1, n
      do i = 1, n
        next(i, j) = (heat(i - 1, j) + heat(i + 1, j) + heat(i, j - 1) + heat(i, j + 1))/4
        change = max(change, abs(next(i, j) - heat(i, j)))
      end do
    end do
    !$acc kernels
    heat(1:n, 1:n) = next
    !$acc end kernels
    if (change < tolerance) exit
  end do
  !$acc end data

  print '(a, i0, a, es8.2)', 'settled after ', sweep, ' sweeps; the largest error is ', maxval(abs(heat - exact))
  if (maxval(abs(heat - exact)) > 100*tolerance) error stop 'the plate did not settle'
  print '(a)', 'ok'
end program

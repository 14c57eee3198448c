! Subscripts that a condition chooses, also where the neighbour that is not chosen lies outside the array.
program upwind_subscripts
  implicit none
  integer :: n
  do n = 1, 41, 4
    call advect(n, 0)
    call advect(n, 1)
  end do
  print '(a)', 'ok'
contains
  subroutine advect(n, halo)
    integer, intent(in) :: n, halo
    real(8) :: u(n, n), q(1 - halo:n + halo, 1 - halo:n + halo), width(1 - halo:n + halo), across(n, n), down(n, n), total
    integer :: i, j, donor, far
    q = reshape([(mod(7*i, 31), i = 1, size(q))], shape(q))
    u = reshape([(mod(5*i, 7) - 3, i = 1, size(u))], shape(u))
    width = [(i, i = 1, size(width))]
    u(1, :) = -1
    u(:, 1) = -1
    total = 0
    !$acc parallel loop collapse(2) private(donor, far) reduction(+:total)
    do j = 1, n
      do i = 1, n
        if (u(i, j) > 0) then
          donor = i - 1
          far = max(i - 2, 1)
        else
          donor = i
          far = min(i + 1, n)
        end if
        across(i, j) = q(donor, j) + 100*q(far, j)
        total = total + width(donor)
      end do
    end do
    !$acc kernels
    do j = 1, n
      do i = 1, n
        donor = j
        if (u(i, j) > 0) donor = j - 1
        down(i, j) = width(j) + q(i, merge(donor, min(j + 1, n), u(i, j) > -2))
        if (across(i, j) > 900) down(i, j) = q(i, donor) + width(donor)
      end do
    end do
    !$acc end kernels
    do j = 1, n
      do i = 1, n
        donor = merge(1, 0, u(i, j) > 0)
        if (across(i, j) /= q(i - donor, j) + 100*q(max(1, min(n, i + 1 - 3*donor)), j)) error stop 1
        total = total - width(i - donor)
        if (across(i, j) > 900) then
          if (down(i, j) /= q(i, j - donor) + width(j - donor)) error stop 2
        else if (down(i, j) /= width(j) + q(i, merge(j - donor, min(j + 1, n), u(i, j) > -2))) then
          error stop 3
        end if
      end do
    end do
    if (total /= 0) error stop 4
  end subroutine
end program

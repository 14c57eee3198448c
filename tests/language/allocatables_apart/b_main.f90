! A module's allocatables are taken to be apart. Their data may still change hands, or be reached under another name.
program main
  use fields
  implicit none
  real, pointer :: view(:)
  integer :: i

  allocate(old(4), new(4), shown(4), source=0.0)
  call swap_here()
  do i = 1, 3
    new(1) = old(1) + factor
    call exchange(old, new)
  end do
  if (old(1) /= 6 .or. new(1) /= 4) error stop 2

  view => shown
  shown(3) = 1
  view(3) = 2
  old(3) = 1
  call set(old(3), factor)
  if (shown(3) /= 2 .or. old(3) /= 7 .or. factor /= 8) error stop 3
  print '(a)', 'ok'
contains
  subroutine set(element, scalar)
    real, intent(out) :: element, scalar
    element = 7
    scalar = 8
  end subroutine
end program

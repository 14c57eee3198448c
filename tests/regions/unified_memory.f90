! Kernels follow pointers to the stack and to static data.
! flags: -gpu=mem:unified
program unified_memory
  implicit none
  type :: view
    integer, pointer :: p(:)
  end type
  integer, target, save :: static(50)
  type(view) :: views(3)
  integer :: v, i, step, count
  call run(50)
  print '(a)', 'ok'
contains
  subroutine run(n)
    integer :: n
    integer, target :: local(50), automatic(n)
    views = [view(static), view(local), view(automatic)]
    !$acc parallel loop collapse(2)
    do v = 1, 3
      do i = 1, 50
        views(v)%p(i) = v*i
      end do
    end do
    if (any(static + local + automatic /= [(6*i, i = 1, 50)])) error stop 1

    ! A scalar that a queued region only reads has the value that it had then.
    local = 0
    do step = 1, 3
      !$acc kernels async
      local = local + step
      !$acc end kernels
    end do
    !$acc kernels async
    count = local(1)
    !$acc end kernels
    !$acc kernels async
    local(1:count) = -1
    !$acc end kernels
    !$acc wait
    if (any(local /= [(merge(-1, 6, i <= 6), i = 1, 50)])) error stop 2
  end subroutine
end program

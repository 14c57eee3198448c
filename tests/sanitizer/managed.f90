! Managed memory is never stale, but races and missing waits remain.
! flags: -gpu=managed
program managed
  implicit none
  type :: field
    integer, allocatable :: v(:)
  end type
  type(field) :: f(2)
  integer, allocatable :: a(:)
  integer :: i, t
  allocate (a(100), f(1)%v(10), f(2)%v(10), source=0)
  !$acc parallel loop copyin(a)
  do i = 1, 100
    a(i) = i
  end do
  print *, a(7)

  !$acc parallel loop async
  do i = 1, 100
    a(i) = 2*i
  end do
  print *, a(7) ! <- 'a(7)'
  !$acc wait

  !$acc parallel loop collapse(2)
  do t = 1, 2
    do i = 1, 10
      f(t)%v(1) = i ! <- byte 0 of a managed allocation
    end do
  end do
end program

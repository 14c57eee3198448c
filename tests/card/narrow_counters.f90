! A gang loop counts in 32 bits only where neither its length nor the number of threads can pass 2**31.
module counters
  implicit none
contains
  subroutine from_1(n, a)
    integer :: n, i
    integer :: a(:)
    !$acc parallel loop
    do i = 1, n
      a(i) = a(i) + i
    end do
  end subroutine

  subroutine between(first, last, a)
    integer :: first, last, i
    integer :: a(:)
    !$acc parallel loop
    do i = first, last
      a(i - first + 1) = a(i - first + 1) + (i - first + 1)
    end do
  end subroutine

  subroutine long(n, a)
    integer(8) :: n, i
    integer :: a(:)
    !$acc parallel loop
    do i = 1, n
      a(i) = a(i) + int(i)
    end do
  end subroutine

  subroutine given_gangs(n, gangs, a)
    integer :: n, gangs, i
    integer :: a(:)
    !$acc parallel loop num_gangs(gangs)
    do i = 1, n
      a(i) = a(i) + i
    end do
  end subroutine
end module

program narrow_counters
  use counters
  implicit none
  integer, parameter :: lengths(*) = [-huge(1), -1, 0, 1, 127, 128, 129, 21000]
  integer :: a(21001), at, n, i

  do at = 1, size(lengths)
    n = lengths(at)
    a = 0
    call from_1(n, a)
    call between(huge(1) - max(n, 0), huge(1) - 1, a)
    call long(int(n, 8), a)
    call given_gangs(n, 3, a)
    do i = 1, size(a)
      if (a(i) /= merge(4*i, 0, i <= n)) error stop at
    end do
  end do
  print '(a)', 'ok'
end program

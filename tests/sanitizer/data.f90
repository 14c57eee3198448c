! Reads that would give another value if the device shared the host's memory.
program data
  use openacc
  implicit none
  integer, parameter :: n = 100
  integer :: i, j, kept
  character(400) :: line

  call stale_on_host()
  call stale_on_device()
  call dropped()
  call scalar_without_a_clause()
  call never_written()
  call copied_out_unwritten()
  call overwritten()
  call in_statements_of_every_kind()
  call in_components()
  call mapped_by_routines()
  call between_the_elements()
  call deallocated()

contains

  subroutine stale_on_host()
    integer :: grid(0:9, -2:3)
    grid = 0
    !$acc data copy(grid)
    !$acc parallel loop collapse(2)
    do j = -2, 3
      do i = 0, 9
        grid(i, j) = 1
      end do
    end do
    !$acc update self(grid(:, 1))
    kept = grid(7, 1)
    kept = grid(7, -1) ! <- 'grid(7,-1)', which is newer on the device
    !$acc end data
  end subroutine

  subroutine stale_on_device()
    real(8) :: a(n), b(n)
    a = 1
    !$acc data copyin(a) copyout(b)
    a(40) = 2
    !$acc kernels
    b = a ! <- 'a(40)', which is newer on the host
    !$acc end kernels
    !$acc end data
  end subroutine

  subroutine dropped()
    integer :: a(n)
    a = 0
    !$acc parallel loop copyin(a)
    do i = 1, n
      a(i) = i
    end do
    kept = a(3) ! <- 'a(3)', whose newest value was dropped
  end subroutine

  subroutine scalar_without_a_clause()
    integer :: answer
    answer = 0
    !$acc serial
    !$acc atomic
    answer = answer + 42
    !$acc end serial
    kept = answer ! <- 'answer', whose new value a region kept to itself
  end subroutine

  subroutine never_written()
    integer :: a(n), b(n)
    a = 1
    !$acc parallel loop create(a) copyout(b)
    do i = 1, n
      b(i) = 2*a(i) ! <- 'a(1)', which was never written
    end do
  end subroutine

  subroutine copied_out_unwritten()
    integer :: a(n)
    a = 1
    !$acc parallel loop copyout(a)
    do i = 2, n
      a(i) = i
    end do
    kept = a(1) + 1 ! <- 'a(1)', which a copy filled
  end subroutine

  subroutine overwritten()
    integer :: a(n)
    a = 1
    !$acc data copy(a)
    a(5) = 2
    !$acc end data
    kept = a(5) ! <- 'a(5)', whose newest value a copy has overwritten
  end subroutine

  subroutine in_statements_of_every_kind()
    integer :: a(n)
    real :: noise(n), total
    character(4) :: word
    a = 0; noise = -1; word = 'host'
    !$acc data copyin(a, noise, word)
    !$acc serial
    a(10:50:10) = 1
    word = 'card'
    !$acc end serial
    write (line, '(10i2)') a(1:10) ! <- 'a(10)'
    kept = sum(a(11:20)) ! <- 'a(20)'
    a(1:10) = a(21:30) + 1 ! <- 'a(30)'
    kept = index(word, 'r') ! <- 'word'
    line = '5'
    read (line, *) a(60)
    call random_number(noise)
    !$acc serial copyout(total)
    total = a(60) ! <- 'a(60)', which is newer on the host
    total = total + noise(9) ! <- 'noise(9)', which is newer on the host
    !$acc end serial
    !$acc end data
  end subroutine

  subroutine in_components()
    type :: field
      integer :: step
      integer, allocatable :: values(:)
    end type
    type(field) :: f
    allocate (f%values(0:n), source=1)
    f%step = 1
    !$acc enter data copyin(f, f%values)
    !$acc parallel loop present(f)
    do i = 0, n
      f%values(i) = f%values(i) + f%step
    end do
    kept = f%values(0) ! <- 'f%values(0)'
    !$acc exit data delete(f%values, f)
  end subroutine

  subroutine mapped_by_routines()
    integer :: a(n)
    a = 0
    call acc_copyin(a)
    !$acc kernels present(a)
    a = 1
    !$acc end kernels
    call acc_delete(a)
    kept = a(8) ! <- 'a(8)'
  end subroutine

  subroutine between_the_elements()
    integer :: a(10, 10)
    a = 0
    !$acc serial copy(a(1:5, :))
    a(6, 2) = 1 ! <- 'a(6,2)', which is outside
    !$acc end serial
  end subroutine

  subroutine deallocated()
    integer, allocatable :: a(:)
    allocate (a(n))
    !$acc enter data create(a)
    deallocate (a) ! <- 'a' is deallocated while it is present
  end subroutine
end program

! usage: transfer CASE MEGABYTES
! Writes a file of about that size, reads it back, and prints the CPU seconds of each.
program transfer
  implicit none
  integer, parameter :: rows = 100
  character(*), parameter :: edit = '(5es25.16)'
  character(32) :: case, word
  real(8), allocatable :: written(:, :), found(:, :)
  real(8) :: times(3), megabytes
  integer :: columns, pass, i, j
  logical :: is_text

  call get_command_argument(1, case)
  call get_command_argument(2, word)
  read (word, *) megabytes
  is_text = case(1:1) /= 'u'
  columns = nint(megabytes*1d6/rows/merge(25, 8, is_text))
  if (index(case, 'whole') > 0) then
    allocate (written(rows, columns))
  else
    allocate (written(2*rows, columns))
  end if
  do j = 1, columns
    written(:, j) = [(i + 1d0/j, i = 1, size(written, 1))]
  end do
  found = -written

  open (10, status='scratch', form=merge('formatted  ', 'unformatted', is_text))
  do pass = 1, 2
    call cpu_time(times(pass))
    if (pass == 1) call put(written)
    if (pass == 2) call get(found)
    flush (10)
    rewind (10)
  end do
  call cpu_time(times(3))
  if (count(found == written) /= rows*columns) error stop 'the file does not hold what was written'
  print '(2f10.4)', times(2:) - times(:2)
contains
  subroutine put(a)
    real(8), intent(in), contiguous :: a(:, :)
    select case (case)
    case ('unformatted-whole'); write (10) a
    case ('unformatted-section'); write (10) a(2:rows + 1, :)
    case ('unformatted-strided'); write (10) a(::2, :)
    case ('unformatted-records')
      do j = 1, columns
        do i = 1, rows, 10
          write (10) a(i:i + 9, j)
        end do
      end do
    case ('formatted-whole'); write (10, edit) a
    case ('formatted-strided'); write (10, edit) a(::2, :)
    case ('list-section')
      do j = 1, columns
        write (10, *) a(2:rows + 1, j)
      end do
    case default; error stop 'no such case'
    end select
  end subroutine

  subroutine get(a)
    real(8), intent(inout), contiguous :: a(:, :)
    select case (case)
    case ('unformatted-whole'); read (10) a
    case ('unformatted-section'); read (10) a(2:rows + 1, :)
    case ('unformatted-strided'); read (10) a(::2, :)
    case ('unformatted-records')
      do j = 1, columns
        do i = 1, rows, 10
          read (10) a(i:i + 9, j)
        end do
      end do
    case ('formatted-whole'); read (10, edit) a
    case ('formatted-strided'); read (10, edit) a(::2, :)
    case ('list-section')
      do j = 1, columns
        read (10, *) a(2:rows + 1, j)
      end do
    end select
  end subroutine
end program

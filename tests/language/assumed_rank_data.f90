! An assumed-rank array is copied for a `contiguous` dummy, and finalised and reset for `intent(out)`.
module counters
  implicit none
  integer :: finalised(0:2) = 0
  type counter
    integer :: count = 7
  contains
    final :: of_scalar, of_matrix
  end type
contains
  subroutine of_scalar(x)
    type(counter), intent(inout) :: x
    finalised(0) = finalised(0) + x%count
  end subroutine

  subroutine of_matrix(x)
    type(counter), intent(inout) :: x(:, :)
    finalised(2) = finalised(2) + sum(x%count)
  end subroutine

  subroutine reset(x)
    type(counter), intent(out) :: x(..)
  end subroutine

  subroutine pass_on(x)
    integer, intent(inout) :: x(..)
    call negate(x)
  end subroutine

  subroutine negate(x)
    integer, contiguous, intent(inout) :: x(..)
    if (.not. is_contiguous(x)) error stop 'gaps'
    select rank (x)
    rank (0)
      x = -x
    rank (2)
      x(:, 2) = -x(:, 2)
    end select
  end subroutine
end module

program assumed_rank_data
  use counters
  implicit none
  type(counter) :: grid(3, 2)
  integer :: numbers(3, 2) = reshape([1, 2, 3, 4, 5, 6], [3, 2])
  call pass_on(numbers(::2, :))
  call pass_on(numbers(1, 1))
  if (any([numbers] /= [-1, 2, 3, -4, 5, -6])) error stop 'contiguous'
  grid%count = numbers
  call reset(grid(::2, :))
  call reset(grid(2, 2))
  if (any([grid%count] /= [7, 2, 7, 7, 7, 7]) .or. any(finalised /= [5, 0, -8])) error stop 'intent(out)'
  print '(a)', 'ok'
end program

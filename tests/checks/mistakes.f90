! devices: host
program mistakes
  implicit none
  type holder
    integer :: inner(2)
    type(holder), pointer :: next => null()
  end type
  type(holder) :: object
  integer, target :: a(5), m(2, -1:1)
  integer, allocatable :: shorter(:), never(:)
  integer, pointer :: nowhere => null(), matrix(:, :)
  character(4), target :: text = 'text'
  character(3), pointer :: three => null()
  procedure(), pointer :: unset => null()
  character(9) :: word
  integer :: which, n, i, x
  integer(1) :: small

  call get_command_argument(1, word)
  read (word, *) which
  n = 4 + command_argument_count()
  a = 1; m = 1; x = 0
  shorter = [1, 2, 3, 4]
  select case (which)
  case (1); a(n + 1) = 0 ! <- subscript 6 of dimension 1 of `a` is above its upper bound 5
  case (2); x = m(1, -n) ! <- subscript -5 of dimension 2 of `m` is below its lower bound -1
  case (3); x = a(-huge(1_8) - n/5) ! <- subscript -9223372036854775808 of dimension 1
  case (4); print *, a([1, n + 2]) ! <- subscript 7 of dimension 1 of `a` is above
  case (5); a(shorter - 1) = 1 ! <- subscript 0 of dimension 1 of `a` is below
  case (6); print *, a(2:n + 3:3) ! <- subscript 8 of dimension 1 of `a`
  case (7); print *, a(1:2:n - 5) ! <- the stride in dimension 1 of `a` is zero
  case (8); object%inner(n) = 0 ! <- subscript 5 of dimension 1 of `inner`
  case (9); print *, text(2:n) ! <- the substring 2:5 is outside `text`, whose length is 4
  case (10); a = shorter ! <- `a` has extent 5 in dimension 1, but `shorter` has extent 4
  case (11); x = sum(a*shorter) ! <- `a` has extent 5 in dimension 1, but `shorter` has extent 4
  case (12); call add(a, shorter) ! <- `shorter` has extent 4
  case (13); where (shorter > 0) a = 0 ! <- `a` has extent 5 in dimension 1, but the mask of `where` needs 4
  case (14); x = sum(a, mask=shorter > 0) ! <- `shorter > 0` has extent 4 in dimension 1, but `sum` needs 5
  case (15); x = dot_product(a, shorter) ! <- the shapes do not conform
  case (16); print *, matmul(m, shorter) ! <- `m` has extent 3 in dimension 2
  case (17); print *, cshift(m, shorter) ! <- `cshift` needs 3
  case (18); print *, eoshift(m, 1, a(:n)) ! <- `eoshift` needs 3
  case (19); print *, pack(a, shorter > 0) ! <- `pack` needs 5
  case (20); print *, pack(a, a == a, a(2:n)) ! <- `a(2:n)` has 4 elements, but `pack` needs 5
  case (21); print *, unpack(shorter, a == a, 0) ! <- `unpack` needs 5
  case (22); print *, reshape(a, [2, 4 - n]) ! <- the negative extent -1
  case (23); print *, reshape(a, [2, 2], order=[1, n - 4]) ! <- is no permutation of 1 to 2
  case (24); allocate (never(n), source=shorter) ! <- `never` has extent 5
  case (25); object = holder(shorter) ! <- `inner` needs 2
  case (26); matrix(1:2, 1:n) => a ! <- `a` has 5 elements, but `matrix` needs 10
  case (27); three => text(:n - 1) ! <- has length 4, but `three` has length 3
  case (28); print *, [text(:n - 3), text(:n - 2)] ! <- has length 3, but the constructor's first item has length 2
  case (29); print *, merge(text, text(:n - 2), n > 0) ! <- the other source of `merge` has length 4
  case (30); never(1) = 0 ! <- `never` is used, but it is not allocated
  case (31); never = 0 ! <- `never` is assigned to, but it is not allocated
  case (32); print *, size(never) ! <- `never` is used, but it is not allocated
  case (33); print *, never ! <- `never` is used, but it is not allocated
  case (34); x = nowhere + 1 ! <- `nowhere` is used, but it is not associated
  case (35); x = object%next%inner(1) ! <- `next` is used, but it is not associated
  case (36); call add(nowhere, n) ! <- `nowhere` is used, but it is not associated
  case (37); call unset() ! <- `unset` is used, but it is not associated
  case (38); print *, three // 'x' ! <- `three` is used, but it is not associated
  case (39); do i = 1, 2, n - 5; end do ! <- the step of the loop over `i` is zero
  case (40); do i = 1, n; call bump(i); end do ! <- `i` was changed from 1 to 2
  case (41); do i = 3, n; call bump(i); if (x > 9) exit; end do ! <- `i` was changed from 3 to 4
  case (42); do small = 126, 122 + n; end do ! <- ends at 127
  case (43); print *, btest(n, 27 + n) ! <- `27 + n` is 32, but with an integer of 32 bits it must be from 0 to 31
  case (44); print *, ishft(1_1, -4 - n) ! <- from -8 to 8
  case (45); print *, ishftc(n, n, 4) ! <- from -4 to 4
  case (46); print *, ibits(n, 30, n) ! <- `n` is 5, but with an integer of 32 bits it must be from 0 to 2
  case (47); print *, shiftl(n, -n) ! <- `-n` is -5
  case (48); call mvbits(1, 0, n, i, 29) ! <- from 0 to 3
  case (49); call takes_six(text(:n - 1))
  case (50); call uses_optional()
  case (51); call calls_back(2)
  end select

  ! None of these is a mistake.
  a(n + 9:n) = shorter(2:1)
  text(n:0) = ''
  call ignores_optional(never, nowhere)
  call calls_back(1)
  call calls_back(1)
  if (allocated(never) .or. associated(nowhere) .or. len(three) /= 3) error stop
  never = shorter
  if (any([character(2) :: text(:n - 2), text] /= 'te') .or. ishft(1, 27 + n) /= 0) error stop
  print '(a)', 'ok'
contains
  subroutine takes_six(six) ! <- `six` has length 6, but its actual argument has only 4 characters
    character(6) :: six
  end subroutine

  subroutine uses_optional(extra)
    integer, optional :: extra
    x = extra ! <- `extra` is used, but it is not present
  end subroutine

  subroutine calls_back(depth) ! <- `calls_back` is called while it is running
    integer :: depth
    if (depth > 1) call between(depth - 1)
  end subroutine

  subroutine between(depth)
    integer :: depth
    call calls_back(depth)
  end subroutine

  subroutine ignores_optional(array, scalar)
    integer, optional :: array(:), scalar
    if (present(array) .or. present(scalar)) error stop
  end subroutine

  elemental subroutine add(to, amount)
    integer, intent(inout) :: to
    integer, intent(in) :: amount
    to = to + amount
  end subroutine

  subroutine bump(counter)
    integer :: counter
    counter = counter + 1
  end subroutine
end program

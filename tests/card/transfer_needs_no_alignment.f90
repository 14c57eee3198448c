! The bytes that transfer reads need not be aligned as its result is.
program transfer_needs_no_alignment
  implicit none
  character(24) :: text
  integer :: words(9), from_text(8), i
  integer(1) :: bytes(24)
  integer(8) :: from_words(8), pairs(2, 8), from_bytes(8)
  character(9) :: back(8)
  text = 'abcdefghijklmnopqrstuvwx'
  words = [(i, i = 1, 9)]
  bytes = [(int(i, 1), i = 1, 24)]
  !$acc parallel loop
  do i = 1, 8
    from_text(i) = transfer(text(i:i + 3), 0)
    from_words(i) = transfer(words(i:i + 1), 0_8)
    from_bytes(i) = transfer(bytes(i:i + 7), 0_8)
    pairs(:, i) = transfer(text(i:i + 15), 0_8, 2)
    back(i)(2:) = transfer(from_words(i), text(1:8))
  end do
  do i = 1, 8
    if (from_text(i) /= transfer(text(i:i + 3), 0) .or. from_words(i) /= i + (i + 1)*2_8**32) error stop 1
    if (from_bytes(i) /= transfer(bytes(i:i + 7), 0_8) .or. any(pairs(:, i) /= transfer(text(i:i + 15), 0_8, 2))) error stop 2
    if (transfer(back(i)(2:), 0_8) /= from_words(i)) error stop 3
  end do
  print '(a)', 'ok'
end program

subroutine atomics(x, y, v)
  !$acc atomic update
  x = y + 1 ! <- atomic update
  !$acc atomic read
  v = x + 1 ! <- atomic read
  !$acc atomic capture
  v = y ! <- atomic capture
  x = x + 1
  !$acc end atomic
  !$acc atomic write
  x = x + 1 ! <- other side
end subroutine

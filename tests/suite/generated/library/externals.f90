! External procedures, whose effects no caller can know.
pure integer function outside_c(i)
  use storage
  !$acc routine seq
  integer, value :: i
  outside_c = c(i) + t
end function

subroutine outside_set(i, value)
  use storage
  !$acc routine seq
  integer, value :: i, value
  a(i) = value
  s = i
end subroutine

subroutine outside_turn
  use storage
  !$acc routine seq
  call turn_window
end subroutine

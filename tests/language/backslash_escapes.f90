! flags: -fbackslash
program backslash_escapes
  implicit none
  character(3) :: line

  if ('a\tb\n' /= 'a' // achar(9) // 'b' // new_line('a') .or. len("\\n\0") /= 3) error stop 1
  if ('\x27' /= "'" .or. ichar('\xe9') /= 233 .or. len('\q\x1') /= 5) error stop 2
  if (ichar(4_'\u20ac') /= 8364 .or. len(4_'\U0001F600') /= 1) error stop 3
  write (line, 10)
10 format('a\tb')
  if (line(2:2) /= achar(9)) error stop 4
  print '(a)', 'ok'
end program

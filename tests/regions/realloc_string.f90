! Assignment to a string of deferred length in a region gives it the new length, or stops with an error.
! a GPU stops: a compute region cannot reallocate it
program p
  implicit none
  character(:), allocatable :: word
  word = 'abc'
  !$acc serial
  word = 'xyz'
  !$acc end serial
  if (word /= 'xyz') error stop 1
  !$acc serial
  word = 'longer'
  !$acc end serial
  if (len(word) /= 6 .or. word /= 'longer') error stop 2
  print '(a)', 'ok'
end

! Renames, generics extended by a second module, a constructor that is also a generic, and a submodule.
program modules_across_files
  use more
  use units, only: describe, one => metre
  implicit none
  type(distance) :: sums(2)
  sums = [one, distance(3)] + distance(2.0)
  if (any(sums%value /= [3, 5])) error stop 'operator'
  if (describe(sums(1))//describe(blue) /= 'm005') error stop 'generic'
  if (describe(sums(2)) /= 'ft' .or. calls < 1) error stop 'module variable'
  if (area(sums(1)) /= 13) error stop 'submodule'
  print '(a)', 'ok'
end program

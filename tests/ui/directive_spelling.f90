! Misspelt and malformed directives.
program directive_spelling
  real :: field(9), total
  !$acc updaet self(field) ! <- update
  !$acc enter data copyin(raedonly: field) ! <- readonly
  !$acc enter data copyin(readonly: field, always: field) ! <- before all
  !$acc exit data delete(field + 1) ! <- variables
  !$acc parallel loop &
  !$acc   copyot(field) & ! <- copyout
  !$acc   reduction(total) & ! <- operator
  !$acc   seq(2) & ! <- no arguments
  !$acc   async(1, 2) ! <- one argument
  do i = 1, 9
    total = total + field(i)
  end do
end program

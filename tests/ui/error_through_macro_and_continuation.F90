#define SCALED(x) (factor*x)
#define MAPPED copyin(feild)
program through
  implicit none
  real :: field(9)
  !$acc enter data MAPPED ! <- feild
  field(1) = 1 + &
    ! A comment between the lines.
    SCALED(field(2)) ! <- factor
  field(2) = fie& ! <- fiexd
    &xd(1)
end program

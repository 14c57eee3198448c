! Outside its module, a type with private components needs a defined transfer.
module secrets
  type sealed
    integer, private :: code
  end type
  type outer
    type(sealed) :: inner
  end type
  type(outer) :: it
  namelist /group/ it
contains
  subroutine show()
    write (*, group)
  end subroutine
end module

program namelist_with_private_components
  use secrets
  write (*, group) ! <- private
  read (*, nml=group) ! <- private
end program

module only_there
contains
  subroutine on_device(x)
    !$acc routine seq nohost
    x = 0
  end subroutine
  subroutine helper(x)
    call on_device(x)
  end subroutine
end module

subroutine mixed(x)
  use only_there
  call on_device(x) ! <- nohost
  !$acc serial
  call helper(x)
  read *, x ! <- input
  call elsewhere(x) ! <- routine
  !$acc update self(x) ! <- directive
  !$acc end serial
end subroutine

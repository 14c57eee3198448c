module declare_and_routine
  real :: created(10), copied, resident, linked
  real, allocatable :: grown(:)
  !$acc declare create(created, grown) copyin(copied) device_resident(resident) link(linked)
contains
  subroutine with_data(a, b, c)
    real :: a, b, c
    !$acc declare copy(a) present(b) deviceptr(c)
    allocate (grown(5))
    deallocate (grown)
  end subroutine

  subroutine by_gangs()
    !$acc routine gang(dim:2)
  end subroutine

  subroutine by_workers()
    !$acc routine worker bind("in_c")
  end subroutine

  subroutine by_lanes()
    !$acc routine vector nohost
  end subroutine

  subroutine alone()
    !$acc routine seq bind(by_lanes)
  end subroutine
end module

! The end of the module `omp_lib`, after `omp_lib.h`: the one routine that device code calls too.
contains
  pure logical(4) function omp_is_initial_device()
    !$acc routine seq
    interface
      pure logical(4) function acc_on_device(dev_type) bind(c)
        integer(4), value :: dev_type
      end function
    end interface
    integer(4), parameter :: acc_device_host = 2
    omp_is_initial_device = acc_on_device(acc_device_host)
  end function
end module

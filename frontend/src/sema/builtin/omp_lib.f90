! accc does not read OpenMP directives, so these are the routines as OpenMP defines them for one thread.
! Programs written for several models use the module for its clock.
module omp_lib
  implicit none
contains
  double precision function omp_get_wtime()
    integer(8) :: count, rate
    call system_clock(count, rate)
    omp_get_wtime = dble(count)/rate
  end function

  double precision function omp_get_wtick()
    integer(8) :: rate
    call system_clock(count_rate=rate)
    omp_get_wtick = 1d0/rate
  end function

  integer function omp_get_num_procs()
    interface
      integer function get_nprocs() bind(c)
      end function
    end interface
    omp_get_num_procs = get_nprocs()
  end function

  subroutine omp_set_num_threads(num_threads)
    integer, intent(in) :: num_threads
  end subroutine

  subroutine omp_set_dynamic(dynamic_threads)
    logical, intent(in) :: dynamic_threads
  end subroutine

  pure integer function omp_get_num_threads()
    omp_get_num_threads = 1
  end function

  pure integer function omp_get_max_threads()
    omp_get_max_threads = 1
  end function

  pure integer function omp_get_thread_num()
    omp_get_thread_num = 0
  end function

  pure integer function omp_get_level()
    omp_get_level = 0
  end function

  pure logical function omp_in_parallel()
    omp_in_parallel = .false.
  end function

  pure logical function omp_get_dynamic()
    omp_get_dynamic = .false.
  end function
end module

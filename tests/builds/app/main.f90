program main
  implicit none
  interface
    integer(c_int) function model_total(n) bind(c)
      use, intrinsic :: iso_c_binding, only: c_int
      integer(c_int), value :: n
    end function
  end interface
  if (model_total(100) == 30300) print '(a)', 'ok'
end program

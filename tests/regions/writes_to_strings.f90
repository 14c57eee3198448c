! A device writes the same text to a string as the host's library does.
program writes_to_strings
  use, intrinsic :: iso_fortran_env, only: error_unit, output_unit
  implicit none
  character(24), parameter :: of_reals(*) = [character(24) :: '(2f12.3)', '(f0.2,1x,f5.0)', '(2f4.3)', '(sp,2f30.20)', '(2e14.5)', &
    '(2es12.3e3)', '(1p2d15.6)', '(-2p,2e12.5)', '(2en14.2)', '(2g13.4)', '(g0,"|",g0)', '(2g0.3)', '(2p,2f9.1)', '(2e9.3)', '(2es9.1e1)']
  character(40), parameter :: of_others(*) = [character(40) :: '(3i12,l3,a)', '(i0,i4.3,i3.0,l1,a2)', "(z9,o24,b0,1x,g0,a9,:,'x')", &
    "(sp,t9,2(i0,'''s'),tl1,i2,*(g0,:,tr2))"]
  real(8) :: x(20)
  character(70) :: texts(size(of_reals) + size(of_others) + 2, size(x)), expected
  integer :: i, j, k, n

  x(:18) = [0d0, -0d0, 1d0, -0.125d0, 0.5d0, 2.5d0, 9.9996d0, 0.0004d0, -0.09999996d0, 999.96d0, 12345.678d0, 1d9, 1d17, -1d-20, &
    3d38, 1d-310, 1d55, 1/3d0]
  x(19:) = transfer([-4503599627370496_8, 9221120237041090560_8], x)
  n = size(of_reals)
  !$acc parallel loop collapse(2) copyout(texts)
  do i = 1, size(x)
    do k = 1, size(texts, 1)
      if (k <= n) then
        write (texts(k, i), of_reals(k)) x(i), single(x(i))
      else if (k <= n + size(of_others)) then
        write (texts(k, i), of_others(k - n)) -i**7, [i*3_8, i/4_8], i > 3, 'word'
      else if (k < size(texts, 1)) then
        write (texts(k, i), *) x(i), single(x(i))
      else
        write (texts(k, i), *) 'a', 'b', (int(i*j, 2), j = 1, 2), int(i, 1), i, 5_8, i > 3, ['cd', 'ef']
      end if
    end do
  end do
  n = size(of_reals)
  do i = 1, size(x)
    do k = 1, size(texts, 1)
      if (k <= n) then
        write (expected, of_reals(k)) x(i), single(x(i))
      else if (k <= n + size(of_others)) then
        write (expected, of_others(k - n)) -i**7, [i*3_8, i/4_8], i > 3, 'word'
      else if (k < size(texts, 1)) then
        write (expected, *) x(i), single(x(i))
      else
        write (expected, *) 'a', 'b', int([i, 2*i], 2), int(i, 1), i, 5_8, i > 3, ['cd', 'ef']
      end if
      if (texts(k, i) /= expected) print '(i0,4a)', k, new_line('a'), texts(k, i), new_line('a'), expected
      if (texts(k, i) /= expected) x(1) = 1
    end do
  end do
  if (x(1) /= 0) error stop

  !$acc serial
  write (error_unit, '(a)') 'a remark'
  write (output_unit, '(a)', advance='no') 'o'
  flush (output_unit)
  call flush(error_unit)
  print '(a)', 'k'
  !$acc end serial
contains
  pure real function single(x)
    real(8), intent(in) :: x
    single = real(x)
  end function
end program

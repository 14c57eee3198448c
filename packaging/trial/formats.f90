! Formatted, list-directed and namelist transfers, and intrinsics from LLVM's library.
program formats
  implicit none
  character(40) :: line
  character(8) :: date
  real(16) :: third
  integer :: unit, steps
  namelist /setup/ steps

  write (line, '(f6.3, es10.2, i4.3, 1x, a)') 3.14159, 12345.0d0, 7, 'end'
  if (line /= ' 3.142  1.23E+04 007 end') error stop line

  open (newunit=unit, status='scratch')
  write (unit, '(f32.30)') 1 / 3.0_16
  write (unit, '(a)') '&setup steps=12 /'
  rewind (unit)
  read (unit, *) third
  read (unit, nml=setup)
  if (abs(3 * third - 1) > 1e-29_16 .or. steps /= 12) error stop 'the file differs'

  call date_and_time(date)
  if (verify(date, '0123456789') /= 0) error stop date
  print '(a)', 'ok'
end program

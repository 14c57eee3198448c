! flags: -fno-realloc-lhs -fno-pad-source -fmax-stack-var-size=100
! flags: -fno-sign-zero -frecord-marker=8 -fno-range-check
      program older
      real, allocatable :: a(:)
      character(:), allocatable :: text
      integer(8) :: long = 5000000000
      integer :: wrapped(2) = [4294967295, 2**32 + 5]
      if (long /= 5*10_8**9 .or. any(wrapped /= [-1, 5])) error stop 5
      i = 2**70 + 4294967295
      if (i /= -1 .or. float(z'10') /= 16) error stop 6
      allocate (a(0:2))
      a = [(i, i = 1, 4 + iargc())]
      text = 'ab
     &cd'
      if (size(a) /= 3 .or. len(text) /= 4) error stop 1
      first = kept(7)
      if (kept(8) /= 7) error stop 2
      zero = -0.0
      write (text, '(f4.1)') zero
      if (text /= ' 0.0' .or. sign(1.0, zero) < 0) error stop 3
      open (10, file='marked', form='unformatted')
      write (10) zero
      close (10)
      inquire (file='marked', size=i)
      if (i /= 20) error stop 4
      print '(a)', 'ok'
      end

      function kept(new)
      block
        integer large(100)
        kept = large(1)
        large(1) = new
      end block
      end

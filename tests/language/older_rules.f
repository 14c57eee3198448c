! flags: -fno-realloc-lhs -fno-pad-source -fmax-stack-var-size=100
! flags: -fno-sign-zero -frecord-marker=8
      program older
      real, allocatable :: a(:)
      character(:), allocatable :: text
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

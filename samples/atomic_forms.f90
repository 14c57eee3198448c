! Each form of `atomic`, on types with and without an instruction of their own.
program atomic_forms
  implicit none
  integer, parameter :: n = 200
  integer :: next, last, flag, bits, tickets(n), previous(n), i
  integer(8) :: seen(n)
  integer(2) :: small
  real(8) :: total, scale
  complex :: phase
  logical :: odd

  next = 0; last = 0; flag = 7; bits = 0; small = 0; total = 0; scale = 1; phase = 0; odd = .false.
  !$acc parallel loop copy(next, last, flag, bits, small, total, scale, phase, odd)
  do i = 1, n
    !$acc atomic
    total = total + i
    !$acc atomic update
    scale = merge(2, 1, i <= 10)*scale
    !$acc atomic
    bits = ior(bits, 2**mod(i, 8))
    !$acc atomic
    small = small + 2
    !$acc atomic
    phase = phase + (1, -1)
    !$acc atomic
    odd = odd .neqv. i <= 7
    !$acc atomic capture
    next = next + 1
    tickets(i) = next
    !$acc end atomic
    !$acc atomic capture
    previous(i) = last
    last = i
    !$acc end atomic
    !$acc atomic write
    flag = 9
    !$acc atomic read
    seen(i) = flag
  end do
  if (total /= n*(n + 1)/2 .or. scale /= 1024 .or. bits /= 255 .or. small /= 2*n) error stop 1
  if (phase /= cmplx(n, -n) .or. .not. odd) error stop 2
  if (any([(count(tickets == i), i=1, n)] /= 1)) error stop 3
  if (any([(count([previous, last] == i), i=0, n)] /= 1)) error stop 4
  if (any(seen /= 9)) error stop 5
  print '(a)', 'ok'
end program

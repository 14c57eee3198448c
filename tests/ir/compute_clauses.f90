! Every number differs, so that an operand in the wrong group shows.
subroutine compute_clauses(a, b, s, on, here)
  real :: a(100), b(8), s
  logical :: on, here
  !$acc parallel async(1) wait(2, 3) num_gangs(4, 5, 6) num_workers(7) vector_length(8) if(on) self(here) &
  !$acc copy(a) private(b) firstprivate(s)
  b(1) = s
  a(1) = b(1)
  !$acc end parallel
  !$acc parallel async wait self default(none) reduction(max:s)
  s = max(s, 1.0)
  !$acc end parallel
  !$acc serial async(1) wait(devnum: 2: queues: 3) if(on) self(.false.) default(present) firstprivate(b(2:4))
  a(1) = b(2)
  !$acc end serial
  !$acc kernels async(1) wait(2) num_gangs(3) num_workers(4) vector_length(5) if(on) self(.false.)
  a = s
  !$acc end kernels
  !$acc parallel num_gangs(1) device_type(nvidia) num_gangs(2)
  !$acc end parallel
end subroutine

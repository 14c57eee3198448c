subroutine data_clauses(a, b, c, d, e, f, g, h, p, text, on)
  real :: a(0:99, 50), b, c, d, e, f, g, h
  real, pointer :: p(:)
  character(*) :: text
  logical :: on
  !$acc data copy(a(3:9, 5)) copyin(readonly: b) copyout(c) create(zero: d) no_create(e) present(f) deviceptr(g) &
  !$acc copyout(zero: h) attach(p) if(on) async(1) wait(2, 3) default(present)
  !$acc host_data use_device(b) if(on) if_present
  call library(b)
  !$acc end host_data
  !$acc end data
  !$acc enter data copyin(text) create(p) attach(p) if(on) async(1) wait(devnum: 2: 3, 4)
  !$acc exit data copyout(b) delete(c) detach(p) if(on) async wait finalize
  !$acc update self(a(1:9:2, 1)) host(b) device(c) if(on) async(1) wait(2) if_present
end subroutine

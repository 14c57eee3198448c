subroutine control_directives(on)
  logical :: on
  !$acc init device_type(nvidia, radeon) device_num(1) if(on)
  !$acc set default_async(2) device_num(3) device_type(emu) if(on)
  !$acc wait(devnum: 4: queues: 5, 6) async(7) if(on)
  !$acc wait async
  !$acc shutdown device_type(*) device_num(8) if(on)
end subroutine

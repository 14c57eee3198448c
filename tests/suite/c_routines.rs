//! C calls the OpenACC routines through `openacc.h`, on the data of a Fortran program.

use libtest_mimic::Trial;

use crate::support::{Folder, project, trials};

const C: &str = r#"
#include <assert.h>
#include <openacc.h>
#include <string.h>

void from_c(int *present) {
    int own[3] = {7, 8, 9}, back[3], queues[] = {acc_async_sync, 4};
    struct { int *to; } holder = {own};
    acc_device_t type = acc_get_device_type();
    assert(type == acc_device_emu && acc_get_num_devices(type) > 0 && acc_on_device(acc_device_host));
    assert(acc_get_property(0, type, acc_property_memory) > 0 && strlen(acc_get_property_string(0, type, acc_property_name)));
    assert(acc_is_present(present, sizeof own) && !acc_is_present(own, sizeof own));
    void *device = acc_copyin(own, sizeof own);
    assert(device != own && acc_deviceptr(own) == device && acc_hostptr(device) == own);
    acc_memcpy_from_device(back, acc_deviceptr(present), sizeof back);
    assert(back[2] == 3 && present[2] == 0);
    acc_memcpy_device_async(acc_deviceptr(present), device, sizeof own, 4);
    assert(acc_wait_any(2, queues) == 1);
    acc_copyin(&holder, sizeof holder);
    acc_attach((void **)&holder.to);
    void *attached;
    acc_memcpy_from_device(&attached, acc_deviceptr(&holder), sizeof attached);
    assert(attached == device);
    acc_detach((void **)&holder.to);
    acc_delete(&holder, sizeof holder);
    acc_delete_finalize(own, sizeof own);
}
"#;

const FORTRAN: &str = "
use openacc
interface
  subroutine from_c(present) bind(c)
    integer :: present(3)
  end subroutine
end interface
integer :: a(3) = 0
!$acc data copyout(a)
!$acc parallel loop
do i = 1, 3
  a(i) = i
end do
call from_c(a)
!$acc end data
if (all(a == [7, 8, 9])) print '(a)', 'ok'
end
";

pub fn trials() -> Vec<Trial> {
    trials!("c_routines": c_shares_a_programs_data,)
}

fn c_shares_a_programs_data() {
    let [header, fortran] = ["include/openacc.h", "fortran/openacc_lib.h"]
        .map(|it| std::fs::read_to_string(project(&format!("runtime/{it}"))).unwrap());
    // Each routine that the header declares must link, and each constant be what Fortran has.
    let routines =
        header.split(|it: char| it.is_whitespace() || it == '*').filter_map(|it| it.split_once('('));
    let addresses: String =
        routines.filter(|it| it.0.starts_with("acc_")).map(|it| format!("(void *){},", it.0)).collect();
    let constants = fortran.lines().filter_map(|line| line.split_once("parameter :: ")?.1.split_once(" = "));
    let constants = constants
        .filter(|it| it.0.starts_with("acc_") && !it.0.ends_with("_kind") && it.0 != "acc_device_property");
    let checks: String =
        constants.map(|(name, value)| format!("static_assert({name} == {value});")).collect();
    let all =
        format!("#include <openacc.h>\n{checks}\n__attribute__((retain)) void *all[] = {{{addresses}}};");
    let folder =
        Folder::with(&[("main.f90", FORTRAN), ("c.c", C), ("all.cpp", &all), ("openacc.h", &header)]);
    folder.run("gcc -I. -Wall -Wextra -pedantic -Werror -c c.c all.cpp").expect_success();
    folder.run("accc run -acc=emu main.f90 c.o all.o").expect_ok();
}

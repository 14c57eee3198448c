//! The routines of `omp_lib` that the runtime takes over from libomp. A program may call them without the module, too.

use crate::tree::Program;

/// Each with the runtime's name for it.
const REPLACED: [(&str, &str); 12] = [
    ("omp_init_lock_", "accc_omp_init_lock_"),
    ("omp_set_nested_", "accc_omp_set_nested_"),
    // The low half of a logical is enough.
    ("omp_set_nested_8_", "accc_omp_set_nested_"),
    ("omp_get_nested_", "accc_omp_get_nested_"),
    ("omp_set_nest_lock_", "accc_omp_set_nest_lock_"),
    ("omp_test_nest_lock_", "accc_omp_test_nest_lock_"),
    ("omp_unset_nest_lock_", "accc_omp_unset_nest_lock_"),
    ("omp_get_num_devices_", "accc_omp_get_num_devices_"),
    ("omp_get_initial_device_", "accc_omp_get_num_devices_"),
    ("omp_get_device_num_", "accc_omp_get_num_devices_"),
    ("omp_get_default_device_", "accc_omp_get_default_device_"),
    ("omp_set_default_device_", "accc_omp_set_default_device_"),
];

/// Only under `-fopenmp`, since serial builds bring their own stand-ins.
pub(crate) fn replace_routines(program: &mut Program) {
    let defined: Vec<_> =
        program.procedures.values().filter(|it| it.body.is_some()).map(|it| it.link_name.clone()).collect();
    for procedure in program.procedures.values_mut() {
        let found = REPLACED.iter().find(|it| it.0 == procedure.link_name);
        if let Some((_, own)) = found.filter(|_| !defined.contains(&procedure.link_name)) {
            procedure.link_name = own.to_string();
        }
    }
}

//! The runtime's routines take more than Fortran's rules allow, in place of a specific for each kind and rank.

use crate::tree::{Procedure, Type, Variable};

/// Programs keep these in default integers and in `integer(acc_handle_kind)` alike.
const NUMBERS: &[&str] = &["async_arg", "wait_arg", "dev_num", "stream"];

/// Of the modules for NVIDIA's libraries.
fn is_of_a_library(procedure: &Procedure) -> bool {
    ["__wrap_cu", "accc_cuda_", "_AMcudaforP"].iter().any(|prefix| procedure.link_name.starts_with(prefix))
}

/// Whether an actual of this type is converted to the dummy's kind.
pub fn converts(procedure: &Procedure, dummy: &Variable, actual: Type) -> bool {
    let is_of_openacc = ["acc_", "accc_f_"].iter().any(|prefix| procedure.link_name.starts_with(prefix));
    let is_only_read = dummy.value || dummy.intent == Some(crate::tree::Intent::In);
    matches!((dummy.ty, actual), (Type::Integer(wanted), Type::Integer(given)) if wanted != given)
        && dummy.rank() == 0
        && is_only_read
        && (is_of_a_library(procedure) || is_of_openacc && NUMBERS.contains(&dummy.name.as_str()))
}

/// Whether a scalar may stand for an array of one element, as it does in C.
pub fn takes_scalar(procedure: &Procedure, dummy: &Variable) -> bool {
    is_of_a_library(procedure) && dummy.rank() == 1
}

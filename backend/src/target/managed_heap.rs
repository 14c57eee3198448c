//! Gives an object's allocations to the runtime's pool of managed memory.

use accc_abi::entry::{ALLOCATING, MANAGED_PREFIX, PROCESS_PREFIX, RELEASING};
use accc_ir::{Error, LlvmModule};

/// After LLVM has optimised, since it knows what the C library's functions do.
pub(super) fn redirect(llvm: &LlvmModule, is_managed: bool) -> Result<(), Error> {
    let rename = |name: &str| llvm.rename_declaration(name, &format!("{MANAGED_PREFIX}{name}"));
    let allocates = is_managed && ALLOCATING.map(rename).contains(&true);
    for (name, words) in RELEASING {
        // Any object may be handed such a block, and a static program or an opened library cannot replace `free`.
        rename(name);
        if allocates {
            llvm.define_forwarder(name, &format!("{PROCESS_PREFIX}{name}"), words)?;
        }
    }
    Ok(())
}

//! Gives an object's allocations to the runtime's pool of managed memory.

use accc_abi::entry::{ALLOCATING, MANAGED_PREFIX, RELEASING};
use accc_ir::{Error, LlvmModule};

/// After LLVM has optimised, since it knows what the C library's functions do.
pub(super) fn redirect(llvm: &LlvmModule) -> Result<(), Error> {
    let rename = |name: &str| llvm.rename_declaration(name, &format!("{MANAGED_PREFIX}{name}"));
    let allocates = ALLOCATING.map(rename).contains(&true);
    for (name, words) in RELEASING {
        rename(name);
        // Any code in the process may come to free these blocks, however it was compiled.
        if allocates {
            llvm.define_forwarder(name, &format!("{MANAGED_PREFIX}{name}"), words)?;
        }
    }
    Ok(())
}

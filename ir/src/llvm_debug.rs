//! What MLIR's translation of debug information leaves undone.

use crate::llvm::take_message;
use crate::{Error, LlvmModule};
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMGetSubprogram;
use llvm_sys::prelude::*;
use std::iter::successors;

/// Among the operands of a `DISubprogram`.
const RETAINED_NODES: u32 = 7;
const ANNOTATIONS: usize = 11;

impl LlvmModule<'_> {
    /// A subprogram lists the variables that outlive their code, and they name it as their scope. MLIR's attributes cannot
    /// form such circles. So the subprogram of the declaration `carrier` has others as annotations, each of which lists a real one and
    /// then what that is to retain.
    pub fn hand_out_retained_nodes(&self, carrier: &str) {
        unsafe {
            let carrier = LLVMGetNamedFunctionWithLength(self.raw, carrier.as_ptr().cast(), carrier.len());
            if carrier.is_null() {
                return;
            }
            for list in annotations(LLVMMetadataAsValue(self.context, LLVMGetSubprogram(carrier))) {
                let nodes = annotations(list);
                let mut kept: Vec<_> = nodes[1..].iter().map(|&it| LLVMValueAsMetadata(it)).collect();
                let kept = LLVMMDNodeInContext2(self.context, kept.as_mut_ptr(), kept.len());
                LLVMReplaceMDNodeOperandWith(nodes[0], RETAINED_NODES, kept);
            }
            LLVMDeleteFunction(carrier);
        }
    }

    /// The linker drops sections that nothing refers to, and a debugger would read their variables at address 0. A table
    /// refers to them, and leaves them where they are.
    pub fn keep_described_globals(&self, only_constants: bool) {
        let live = |global: LLVMValueRef| (!global.is_null()).then_some(global);
        let is_described = |&global: &LLVMValueRef| unsafe {
            let mut count = 0;
            LLVMDisposeValueMetadataEntries(LLVMGlobalCopyAllMetadata(global, &mut count));
            count > 0
                && LLVMIsThreadLocal(global) == 0
                && (!only_constants || LLVMIsGlobalConstant(global) != 0)
        };
        unsafe {
            let all = successors(live(LLVMGetFirstGlobal(self.raw)), |&it| live(LLVMGetNextGlobal(it)));
            let mut described: Vec<_> = all.filter(is_described).collect();
            let Some(&first) = described.first() else { return };
            let addresses =
                LLVMConstArray2(LLVMTypeOf(first), described.as_mut_ptr(), described.len() as u64);
            let table = LLVMAddGlobal(self.raw, LLVMTypeOf(addresses), c"described".as_ptr());
            LLVMSetInitializer(table, addresses);
            LLVMSetLinkage(table, llvm_sys::LLVMLinkage::LLVMInternalLinkage);
            self.retain(c"llvm.used", vec![table]);
        }
    }

    pub fn verify(&self) -> Result<(), Error> {
        let (action, mut message) = (LLVMVerifierFailureAction::LLVMReturnStatusAction, std::ptr::null_mut());
        unsafe {
            let (is_broken, message) =
                (LLVMVerifyModule(self.raw, action, &mut message) != 0, take_message(message));
            if is_broken { Err(Error::new(message)) } else { Ok(()) }
        }
    }
}

/// # Safety
/// `subprogram` must be a live one, with annotations.
unsafe fn annotations(subprogram: LLVMValueRef) -> Vec<LLVMValueRef> {
    let operands = |node: LLVMValueRef| unsafe {
        let mut all = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
        LLVMGetMDNodeOperands(node, all.as_mut_ptr());
        all
    };
    operands(operands(subprogram)[ANNOTATIONS])
}

//! One function of an LLVM module.

use std::iter::successors;
use std::marker::PhantomData;

use llvm_sys::LLVMAttributeFunctionIndex;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

unsafe extern "C" {
    fn acccForbidRearranging(instruction: LLVMValueRef, keeps_reassociation: bool);
}

#[derive(Clone, Copy)]
pub struct LlvmFunction<'m>(LLVMValueRef, PhantomData<&'m ()>);

impl LlvmFunction<'_> {
    /// # Safety
    /// `raw` must be a function that outlives the result.
    pub(crate) unsafe fn of(raw: LLVMValueRef) -> Self {
        LlvmFunction(raw, PhantomData)
    }

    pub fn attribute(self, key: &str) -> Option<String> {
        unsafe {
            let attribute = LLVMGetStringAttributeAtIndex(
                self.0,
                LLVMAttributeFunctionIndex,
                key.as_ptr().cast(),
                key.len() as u32,
            );
            (!attribute.is_null()).then(|| {
                let mut length = 0;
                let text = LLVMGetStringAttributeValue(attribute, &mut length);
                match length {
                    0 => String::new(),
                    _ => String::from_utf8_lossy(std::slice::from_raw_parts(text.cast(), length as usize))
                        .into_owned(),
                }
            })
        }
    }

    pub fn remove_attribute(self, key: &str) {
        unsafe {
            LLVMRemoveStringAttributeAtIndex(
                self.0,
                LLVMAttributeFunctionIndex,
                key.as_ptr().cast(),
                key.len() as u32,
            )
        }
    }

    /// Sums and products stay in the order that they now have. A call that folds a vector keeps its freedom, without which
    /// it would go lane by lane: LLVM folds it by halves for every processor.
    pub fn forbid_rearranging(self) {
        fn live<T>(raw: *mut T) -> Option<*mut T> {
            (!raw.is_null()).then_some(raw)
        }
        unsafe {
            let blocks =
                successors(live(LLVMGetFirstBasicBlock(self.0)), |&it| live(LLVMGetNextBasicBlock(it)));
            let instructions = blocks.flat_map(|block| {
                successors(live(LLVMGetFirstInstruction(block)), |&it| live(LLVMGetNextInstruction(it)))
            });
            for instruction in instructions.filter(|&it| LLVMCanValueUseFastMathFlags(it) != 0) {
                // Rearranging takes both flags.
                acccForbidRearranging(instruction, !LLVMIsACallInst(instruction).is_null());
            }
        }
    }
}

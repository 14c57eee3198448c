// LLVMSetFastMathFlags can only add flags.

#include "llvm/IR/Instruction.h"

extern "C" void acccForbidRearranging(LLVMValueRef value, bool keepsReassociation) {
  auto *instruction = llvm::unwrap<llvm::Instruction>(value);
  if (keepsReassociation)
    instruction->setHasNoSignedZeros(false);
  else
    instruction->setHasAllowReassoc(false);
}

// lld for ELF alone, which needs no shared LLVM. It optimises bitcode at the link only for x86.

#include "lld/Common/Driver.h"

LLD_HAS_DRIVER(elf)

int main(int count, const char **words) {
  return lld::elf::link({words, words + count}, llvm::outs(), llvm::errs(), /*exitEarly=*/true, /*disableOutput=*/false) ? 0 : 1;
}

#define LEAVE_OUT(part) \
  extern "C" void LLVMInitialize##part() {}
#define LEAVE_OUT_TARGET(name) \
  LEAVE_OUT(name##TargetInfo) LEAVE_OUT(name##Target) LEAVE_OUT(name##TargetMC) LEAVE_OUT(name##AsmPrinter) LEAVE_OUT(name##AsmParser)

// The name of the one that stays becomes a name that nothing calls.
#define X86 Unused
#define LLVM_TARGET(name) LEAVE_OUT_TARGET(name)
#include "llvm/Config/Targets.def"

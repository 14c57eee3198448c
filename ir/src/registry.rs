//! The dialects and passes that accc uses. Naming each lets the linker drop the others, and the processors they lead to.

use melior::dialect::DialectRegistry;
use mlir_sys::*;
use std::sync::Once;

unsafe extern "C" {
    fn accc_register_lowerings(registry: MlirDialectRegistry);
}

pub(crate) fn dialects() -> DialectRegistry {
    let registry = DialectRegistry::new();
    for dialect in [
        mlirGetDialectHandle__acc__,
        mlirGetDialectHandle__amdgpu__,
        mlirGetDialectHandle__arith__,
        mlirGetDialectHandle__cf__,
        mlirGetDialectHandle__gpu__,
        mlirGetDialectHandle__llvm__,
        mlirGetDialectHandle__math__,
        mlirGetDialectHandle__memref__,
        mlirGetDialectHandle__nvvm__,
        mlirGetDialectHandle__omp__,
        mlirGetDialectHandle__rocdl__,
        mlirGetDialectHandle__scf__,
        mlirGetDialectHandle__ub__,
        mlirGetDialectHandle__vector__,
    ] {
        unsafe { mlirDialectHandleInsertDialect(dialect(), registry.to_raw()) }
    }
    unsafe { accc_register_lowerings(registry.to_raw()) };
    registry
}

pub(crate) fn register_passes() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| unsafe {
        mlirRegisterConversionConvertGpuOpsToNVVMOps();
        mlirRegisterConversionConvertGpuOpsToROCDLOps();
        mlirRegisterConversionConvertMathToLLVMPass();
        mlirRegisterConversionConvertToLLVMPass();
        mlirRegisterConversionFinalizeMemRefToLLVMConversionPass();
        mlirRegisterConversionReconcileUnrealizedCastsPass();
        mlirRegisterConversionSCFToControlFlowPass();
        mlirRegisterGPUGpuModuleToBinaryPass();
    });
}

//! LLVM for this machine's architecture: from a module in the llvm dialect to optimised machine code.

use crate::module::reporting;
use crate::{Error, LlvmFunction, Module};
use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMDiagnosticSeverity};
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::iter::successors;
use std::ptr::null_mut;
use std::sync::Once;

/// # Safety
/// `message` must be a text that LLVM allocated for the caller.
pub(crate) unsafe fn take_message(message: *mut c_char) -> String {
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

fn c_text(text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|_| Error::new(format!("{text:?} holds a NUL")))
}

/// LLVM's options and its list of targets belong to the whole process, and have no lock.
pub(crate) fn prepare() {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(|| {
        set_options();
        register_targets();
    });
}

fn set_options() {
    let arguments = [
        c"accc",
        // Carrying a stencil's loads from one iteration to the next would keep its loop from being vectorised.
        c"-enable-load-in-loop-pre=false",
        // Without these, NVIDIA's libdevice takes approximate roots and quotients of singles.
        c"-nvvm-reflect-add=__CUDA_PREC_SQRT=1",
        c"-nvvm-reflect-add=__CUDA_PREC_DIV=1",
    ]
    .map(CStr::as_ptr);
    unsafe {
        llvm_sys::support::LLVMParseCommandLineOptions(
            arguments.len() as i32,
            arguments.as_ptr(),
            c"".as_ptr(),
        )
    }
}

/// A processor to generate position-independent code for.
pub struct Machine {
    raw: LLVMTargetMachineRef,
}

impl Machine {
    /// The name and features of this machine's processor.
    pub fn native() -> String {
        unsafe { take_message(LLVMGetHostCPUName()) + &take_message(LLVMGetHostCPUFeatures()) }
    }

    /// `cpu` is an LLVM processor name or `native`; `optimisation` is 0 to 3.
    pub fn new(
        cpu: Option<&str>,
        extensions: &[String],
        optimisation: u8,
        large_data: bool,
    ) -> Result<Machine, Error> {
        prepare();
        let level = match optimisation {
            0 => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
            1 => LLVMCodeGenOptLevel::LLVMCodeGenLevelLess,
            2 => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            _ => LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
        };
        unsafe {
            let (cpu, mut features) = match cpu {
                Some("native") => {
                    (take_message(LLVMGetHostCPUName()), take_message(LLVMGetHostCPUFeatures()))
                }
                Some(name) => (name.to_owned(), String::new()),
                None if cfg!(target_arch = "x86_64") => ("x86-64".to_owned(), String::new()),
                None => ("generic".to_owned(), String::new()),
            };
            let sign = |name: &str| if name.starts_with('-') { "" } else { "+" };
            features.extend(extensions.iter().map(|name| format!(",{}{name}", sign(name))));
            if cfg!(target_arch = "x86_64") {
                // Separate loads beat the gather instructions on AMD's cores, and on Intel's since their microcode updates.
                features += ",+prefer-no-gather,+prefer-no-scatter";
            }
            let triple = c_text(&take_message(LLVMGetDefaultTargetTriple()))?;
            let (mut target, mut message) = (null_mut(), null_mut());
            if LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(Error::new(take_message(message)));
            }
            let raw = LLVMCreateTargetMachine(
                target,
                triple.as_ptr(),
                c_text(&cpu)?.as_ptr(),
                c_text(features.trim_start_matches(','))?.as_ptr(),
                level,
                LLVMRelocMode::LLVMRelocPIC,
                if large_data {
                    LLVMCodeModel::LLVMCodeModelMedium
                } else {
                    LLVMCodeModel::LLVMCodeModelDefault
                },
            );
            Ok(Machine { raw })
        }
    }
}

fn register_targets() {
    unsafe {
        // MLIR would list these at their first use, on any thread, and two threads at once lose an entry.
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeAMDGPUTargetInfo();
        #[cfg(target_arch = "x86_64")]
        {
            LLVMInitializeX86TargetInfo();
            LLVMInitializeX86Target();
            LLVMInitializeX86TargetMC();
            LLVMInitializeX86AsmPrinter();
        }
        #[cfg(target_arch = "aarch64")]
        {
            LLVMInitializeAArch64TargetInfo();
            LLVMInitializeAArch64Target();
            LLVMInitializeAArch64TargetMC();
            LLVMInitializeAArch64AsmPrinter();
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        unsafe { LLVMDisposeTargetMachine(self.raw) }
    }
}

/// A routine that computes a scalar function for a whole vector.
pub struct VectorVariant {
    /// As LLVM IR names it: `llvm.exp.f64`.
    pub scalar: String,
    pub vector: String,
    pub lanes: u32,
    /// A feature that the caller must name among its own, where the machine lacks it.
    pub needs: Option<&'static str>,
}

/// LLVM IR, with a context of its own.
pub struct LlvmModule<'a> {
    pub(crate) context: LLVMContextRef,
    pub(crate) raw: LLVMModuleRef,
    machine: &'a Machine,
    first_error: Box<RefCell<Option<String>>>,
}

/// Without a handler LLVM prints its remarks, and exits on an error.
extern "C" fn keep_first_error(diagnostic: LLVMDiagnosticInfoRef, slot: *mut c_void) {
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            let message = take_message(LLVMGetDiagInfoDescription(diagnostic));
            (*slot.cast::<RefCell<Option<String>>>()).borrow_mut().get_or_insert(message);
        }
    }
}

impl<'a> LlvmModule<'a> {
    pub fn translate(module: &Module, machine: &'a Machine) -> Result<LlvmModule<'a>, Error> {
        unsafe {
            // Alignments that the operations leave open are taken from the layout during the translation.
            let layout = LLVMCreateTargetDataLayout(machine.raw);
            let layout_text = take_message(LLVMCopyStringRepOfTargetData(layout));
            LLVMDisposeTargetData(layout);
            let triple = take_message(LLVMGetTargetMachineTriple(machine.raw));
            module.op().set_attribute("llvm.data_layout", crate::Attribute::string(layout_text));
            module.op().set_attribute("llvm.target_triple", crate::Attribute::string(triple));

            let context = LLVMContextCreate();
            let first_error = Box::new(RefCell::new(None));
            LLVMContextSetDiagnosticHandler(
                context,
                Some(keep_first_error),
                (&raw const *first_error).cast_mut().cast(),
            );
            let raw = reporting(|| {
                let raw = mlir_sys::mlirTranslateModuleToLLVMIR(module.op().0, context.cast());
                (!raw.is_null()).then_some(raw.cast())
            })?;
            // The linker's messages give this name.
            let (file, ..) = module.op().location().position().unwrap_or_default();
            LLVMSetSourceFileName(raw, file.as_ptr().cast(), file.len());
            Ok(LlvmModule { context, raw, machine, first_error })
        }
    }

    fn functions(&self) -> impl Iterator<Item = LLVMValueRef> {
        let live = |function: LLVMValueRef| (!function.is_null()).then_some(function);
        unsafe {
            successors(live(LLVMGetFirstFunction(self.raw)), move |&function| {
                live(LLVMGetNextFunction(function))
            })
        }
    }

    /// Those that have an attribute of this name.
    pub fn functions_with(&self, key: &str) -> impl Iterator<Item = LlvmFunction<'_>> {
        self.functions()
            .map(|raw| unsafe { LlvmFunction::of(raw) })
            .filter(move |it| it.attribute(key).is_some())
    }

    fn string_attribute(&self, key: &str, value: &str) -> LLVMAttributeRef {
        let (key_length, value_length) = (key.len() as u32, value.len() as u32);
        unsafe {
            LLVMCreateStringAttribute(
                self.context,
                key.as_ptr().cast(),
                key_length,
                value.as_ptr().cast(),
                value_length,
            )
        }
    }

    /// Lets a backtrace start at any instruction.
    pub fn keep_unwind_tables(&self) {
        const KEY: &str = "uwtable";
        const ASYNCHRONOUS: u64 = 2;
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(KEY.as_ptr().cast(), KEY.len());
            let attribute = LLVMCreateEnumAttribute(self.context, kind, ASYNCHRONOUS);
            for function in self.functions().filter(|&function| LLVMIsDeclaration(function) == 0) {
                LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
            }
        }
    }

    /// False unless the module declares such a function without defining it.
    pub fn rename_declaration(&self, name: &str, new_name: &str) -> bool {
        unsafe {
            let function = LLVMGetNamedFunctionWithLength(self.raw, name.as_ptr().cast(), name.len());
            let is_declared = !function.is_null() && LLVMIsDeclaration(function) != 0;
            if is_declared {
                LLVMSetValueName2(function, new_name.as_ptr().cast(), new_name.len());
            }
            is_declared
        }
    }

    /// Defines a weak function that passes its `words` integers or addresses on to `target`, and returns its result.
    pub fn define_forwarder(&self, name: &str, target: &str, words: usize) -> Result<(), Error> {
        let (name, target) = (c_text(name)?, c_text(target)?);
        unsafe {
            let word = LLVMInt64TypeInContext(self.context);
            let ty = LLVMFunctionType(word, vec![word; words].as_mut_ptr(), words as u32, 0);
            let known = LLVMGetNamedFunction(self.raw, target.as_ptr());
            let target = if known.is_null() { LLVMAddFunction(self.raw, target.as_ptr(), ty) } else { known };
            let function = LLVMAddFunction(self.raw, name.as_ptr(), ty);
            LLVMSetLinkage(function, llvm_sys::LLVMLinkage::LLVMWeakAnyLinkage);
            let builder = LLVMCreateBuilderInContext(self.context);
            LLVMPositionBuilderAtEnd(
                builder,
                LLVMAppendBasicBlockInContext(self.context, function, c"".as_ptr()),
            );
            let mut arguments: Vec<_> =
                (0..words as u32).map(|index| LLVMGetParam(function, index)).collect();
            let call =
                LLVMBuildCall2(builder, ty, target, arguments.as_mut_ptr(), words as u32, c"".as_ptr());
            LLVMSetTailCall(call, 1);
            LLVMBuildRet(builder, call);
            LLVMDisposeBuilder(builder);
        }
        Ok(())
    }

    /// Gives every defined function the attribute `key`, with a value or as one of LLVM's own keywords.
    pub fn mark_functions(&self, key: &str, value: Option<&str>) {
        unsafe {
            let attribute = match value {
                Some(value) => self.string_attribute(key, value),
                None => LLVMCreateEnumAttribute(
                    self.context,
                    LLVMGetEnumAttributeKindForName(key.as_ptr().cast(), key.len()),
                    0,
                ),
            };
            for function in self.functions().filter(|&function| LLVMIsDeclaration(function) == 0) {
                LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
            }
        }
    }

    /// # Safety
    /// `function` must be one of this module's.
    unsafe fn mark_pure(&self, function: LLVMValueRef) {
        for keyword in ["memory", "nounwind", "willreturn"] {
            unsafe {
                let kind = LLVMGetEnumAttributeKindForName(keyword.as_ptr().cast(), keyword.len());
                let attribute = LLVMCreateEnumAttribute(self.context, kind, 0);
                LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
            }
        }
    }

    /// Tells the vectoriser of routines that it may call for the scalar functions in use.
    pub fn offer_vector_variants(&self, variants: &[VectorVariant]) -> Result<(), Error> {
        let mut declared = Vec::new();
        for group in variants.chunk_by(|a, b| a.scalar == b.scalar) {
            unsafe {
                let scalar = LLVMGetNamedFunction(self.raw, c_text(&group[0].scalar)?.as_ptr());
                if scalar.is_null() || LLVMIsDeclaration(scalar) == 0 {
                    continue;
                }
                self.mark_pure(scalar);
                let (element, arity) =
                    (LLVMGetReturnType(LLVMGlobalGetValueType(scalar)), LLVMCountParams(scalar));
                let mut mappings = Vec::new();
                for VectorVariant { scalar, vector, lanes, needs } in group {
                    let ty = LLVMVectorType(element, *lanes);
                    let signature = LLVMFunctionType(ty, vec![ty; arity as usize].as_mut_ptr(), arity, 0);
                    let function = LLVMAddFunction(self.raw, c_text(vector)?.as_ptr(), signature);
                    self.mark_pure(function);
                    declared.push(function);
                    let parameters = "v".repeat(arity as usize);
                    mappings.push((needs, format!("_ZGV_LLVM_N{lanes}{parameters}_{scalar}({vector})")));
                }
                let mut next = LLVMGetFirstUse(scalar);
                while !next.is_null() {
                    let call = LLVMIsACallInst(LLVMGetUser(next));
                    if !call.is_null() {
                        let caller =
                            LlvmFunction::of(LLVMGetBasicBlockParent(LLVMGetInstructionParent(call)));
                        let features = caller.attribute("target-features").unwrap_or_default();
                        let offered: Vec<&str> = mappings
                            .iter()
                            .filter(|(needs, _)| {
                                needs.is_none_or(|it| features.split(',').any(|own| own == it))
                            })
                            .map(|(_, mapping)| mapping.as_str())
                            .collect();
                        let attribute =
                            self.string_attribute("vector-function-abi-variant", &offered.join(","));
                        LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, attribute);
                    }
                    next = LLVMGetNextUse(next);
                }
            }
        }
        // Unused declarations would be gone by the time the vectoriser runs.
        self.retain(c"llvm.compiler.used", declared);
        Ok(())
    }

    /// Adds bytes to sections that the linker keeps although nothing refers to them.
    pub fn embed(&self, sections: &[(&str, Vec<u8>)]) -> Result<(), Error> {
        let add = |(section, bytes): &(&str, Vec<u8>)| unsafe {
            let contents = LLVMConstStringInContext2(self.context, bytes.as_ptr().cast(), bytes.len(), 1);
            let global = LLVMAddGlobal(self.raw, LLVMTypeOf(contents), c"embedded".as_ptr());
            LLVMSetInitializer(global, contents);
            LLVMSetGlobalConstant(global, 1);
            LLVMSetLinkage(global, llvm_sys::LLVMLinkage::LLVMInternalLinkage);
            LLVMSetAlignment(global, 1);
            LLVMSetSection(global, c_text(section)?.as_ptr());
            Ok(global)
        };
        self.retain(c"llvm.used", sections.iter().map(add).collect::<Result<_, Error>>()?);
        Ok(())
    }

    pub(crate) fn retain(&self, list: &CStr, mut globals: Vec<LLVMValueRef>) {
        if globals.is_empty() {
            return;
        }
        unsafe {
            let earlier = LLVMGetNamedGlobal(self.raw, list.as_ptr());
            if !earlier.is_null() {
                let entries = LLVMGetInitializer(earlier);
                globals.extend(
                    (0..LLVMGetNumOperands(entries) as u32).map(|index| LLVMGetOperand(entries, index)),
                );
                LLVMDeleteGlobal(earlier);
            }
            let array = LLVMConstArray2(LLVMTypeOf(globals[0]), globals.as_mut_ptr(), globals.len() as u64);
            let global = LLVMAddGlobal(self.raw, LLVMTypeOf(array), list.as_ptr());
            LLVMSetInitializer(global, array);
            LLVMSetLinkage(global, llvm_sys::LLVMLinkage::LLVMAppendingLinkage);
            LLVMSetSection(global, c"llvm.metadata".as_ptr());
        }
    }

    /// Runs a pipeline such as `default<O2>`.
    pub fn optimise(&self, pipeline: &str, vectorise: bool) -> Result<(), Error> {
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            LLVMPassBuilderOptionsSetLoopVectorization(options, vectorise.into());
            LLVMPassBuilderOptionsSetLoopInterleaving(options, vectorise.into());
            LLVMPassBuilderOptionsSetSLPVectorization(options, vectorise.into());
            let error = LLVMRunPasses(self.raw, c_text(pipeline)?.as_ptr(), self.machine.raw, options);
            LLVMDisposePassBuilderOptions(options);
            if error.is_null() {
                return Ok(());
            }
            let message = LLVMGetErrorMessage(error);
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            LLVMDisposeErrorMessage(message);
            Err(Error::new(text))
        }
    }

    pub fn to_text(&self) -> String {
        unsafe { take_message(LLVMPrintModuleToString(self.raw)) }
    }

    pub fn to_object(&self) -> Result<Vec<u8>, Error> {
        self.emit(LLVMCodeGenFileType::LLVMObjectFile)
    }

    pub fn to_assembly(&self) -> Result<Vec<u8>, Error> {
        self.emit(LLVMCodeGenFileType::LLVMAssemblyFile)
    }

    /// Through its C interface LLVM would list constructors in `.ctors`, which nothing runs after lld has linked.
    fn move_constructors_to_init_array(&self) -> Result<(), Error> {
        unsafe {
            let list = LLVMGetNamedGlobal(self.raw, c"llvm.global_ctors".as_ptr());
            if list.is_null() {
                return Ok(());
            }
            let entries = LLVMGetInitializer(list);
            for index in 0..LLVMGetNumOperands(entries) {
                let [priority, function] =
                    [0, 1].map(|field| LLVMGetOperand(LLVMGetOperand(entries, index as u32), field));
                let slot = LLVMAddGlobal(self.raw, LLVMTypeOf(function), c"constructor.slot".as_ptr());
                LLVMSetInitializer(slot, function);
                LLVMSetLinkage(slot, llvm_sys::LLVMLinkage::LLVMPrivateLinkage);
                LLVMSetAlignment(slot, 8);
                LLVMSetSection(
                    slot,
                    c_text(&format!(".init_array.{}", LLVMConstIntGetZExtValue(priority)))?.as_ptr(),
                );
            }
            LLVMDeleteGlobal(list);
        }
        Ok(())
    }

    fn emit(&self, kind: LLVMCodeGenFileType) -> Result<Vec<u8>, Error> {
        self.move_constructors_to_init_array()?;
        unsafe {
            let (mut message, mut buffer) = (null_mut(), null_mut());
            if LLVMTargetMachineEmitToMemoryBuffer(
                self.machine.raw,
                self.raw,
                kind,
                &mut message,
                &mut buffer,
            ) != 0
            {
                return Err(Error::new(take_message(message)));
            }
            let bytes =
                std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer))
                    .to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            self.first_error.take().map_or(Ok(bytes), |message| Err(Error::new(message)))
        }
    }
}

impl Drop for LlvmModule<'_> {
    fn drop(&mut self) {
        unsafe {
            LLVMDisposeModule(self.raw);
            LLVMContextDispose(self.context);
        }
    }
}

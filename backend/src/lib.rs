//! Turns acc IR into runtime calls, kernels and objects.
#![allow(dead_code)]

mod options;
pub mod toolkit;

pub use accc_ir::{Error, Module};
pub use options::{Gpu, Options, Output, Targets};
use std::path::Path;

/// Reads a file that `--emit=acc` wrote.
pub fn read_acc_ir(text: &[u8], file: &str) -> Result<Module, Error> {
    Module::parse(text, file)
}

/// Compiles one module, on the thread that made it. An object is position-independent and carries its device IR.
pub fn compile(_module: Module, _options: &Options, _output: Output) -> Result<Vec<u8>, Error> {
    Err(Error::new("code generation is not supported yet"))
}

/// Generates the device code for the IR that a linked executable or shared library carries, for the targets of
/// `options` and of its objects. If there is any, the result is one more object, with which to link again.
pub fn device_object(_linked: &Path, _options: &Options) -> Result<Option<Vec<u8>>, Error> {
    Err(Error::new("device code generation is not supported yet"))
}

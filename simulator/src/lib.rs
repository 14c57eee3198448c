//! A stand-in for `libcuda.so.1` that executes PTX by the PTX ISA, and faults wherever a card may.
//! It knows nothing of accc. `docs/simulator.md` says how to use it.

mod driver;
mod machine;
mod ptx;
mod settings;
#[cfg(test)]
mod tests;

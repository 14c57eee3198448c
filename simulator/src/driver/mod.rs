//! The CUDA driver's interface, for two cards. It checks how it is called.
//!
//! Work waits in its stream until something waits for it. A call that breaks a rule says so on standard error and fails.
//! The controls for tests (`MOCK_GPU`, `mock_configure`, `mock_trace`, `mock_leaks`) are those of the mock of HIP.

mod code;
mod contexts;
mod controls;
mod entry;
mod memory;
mod state;
mod streams;

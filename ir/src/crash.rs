//! MLIR and LLVM answer some faults by crashing.

use std::sync::OnceLock;

/// The crashed thread may hold a lock that the report needs.
const SECONDS_TO_REPORT: u32 = 10;

static REPORT: OnceLock<fn(i32) -> !> = OnceLock::new();

/// Has `report` called with the signal, on the thread that crashed.
pub fn on_crash(report: fn(i32) -> !) {
    extern "C" fn handle(signal: i32) {
        unsafe { libc::alarm(SECONDS_TO_REPORT) };
        REPORT.wait()(signal)
    }
    REPORT.get_or_init(|| report);
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT] {
        // The report allocates, which a handler should not; but the process is lost whatever happens.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

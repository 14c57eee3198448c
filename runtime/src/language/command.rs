//! `execute_command_line`. LLVM's stops the program when a command merely exits with a status other than 0.

use std::ffi::CString;

use crate::io::flush::flush_all;
use crate::records::list;

/// The exit status of the command, or -1 if no shell could be started.
#[unsafe(no_mangle)]
extern "C" fn accc_execute_command(text: *const u8, length: i64, wait: i32) -> i32 {
    let text = list(text, length);
    let Ok(command) = CString::new(if wait != 0 { text.to_vec() } else { [b"(", text, b"\n) &"].concat() })
    else {
        return -1;
    };
    // The command may read what the program has written, and prints after it.
    _ = flush_all();
    match unsafe { libc::system(command.as_ptr()) } {
        -1 => -1,
        status if libc::WIFEXITED(status) => libc::WEXITSTATUS(status),
        status => libc::WTERMSIG(status),
    }
}

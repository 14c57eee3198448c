//! This machine's C library, which programs are linked with.

use std::ffi::CStr;

/// The major and the minor number.
pub fn glibc_version() -> (u32, u32) {
    let text = unsafe { CStr::from_ptr(libc::gnu_get_libc_version()) }.to_string_lossy();
    let mut numbers = text.split('.').map(|number| number.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

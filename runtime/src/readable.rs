//! Looks before the host follows a pointer for a compute region that may never follow it itself.

/// `address`, or null if `bytes` there cannot be read.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn accc_if_readable(address: *mut u8, bytes: usize) -> *mut u8 {
    let mut ends = [0u8; 2];
    let piece = |start: *mut u8, iov_len| libc::iovec { iov_base: start.cast(), iov_len };
    let from = [piece(address, 1), piece(address.wrapping_add(bytes - 1), 1)];
    let read = unsafe {
        libc::process_vm_readv(libc::getpid(), &piece(ends.as_mut_ptr(), 2), 1, from.as_ptr(), 2, 0)
    };
    let is_missing =
        read == 1 || read < 0 && std::io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT);
    if is_missing { std::ptr::null_mut() } else { address }
}

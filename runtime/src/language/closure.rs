//! Addresses for internal procedures, each of which knows one call of its host.
//!
//! A stub loads a record into the static-chain register and jumps to a wrapper. All stubs are the same bytes, and read
//! both addresses from one page further on, so no memory is ever both writable and executable.

use std::ptr::null_mut;
use std::sync::Mutex;

use crate::error::{Result, error};
use crate::lock;
use crate::records::list;

const PAGE: usize = 4096;
const STUB: [u8; 16] = {
    // A displacement counts from the end of its instruction.
    let [record, wrapper] = [(PAGE as u32 - 7).to_le_bytes(), (PAGE as u32 + 8 - 13).to_le_bytes()];
    let ([a, b, c, d], [e, f, g, h]) = (record, wrapper);
    // mov r10, [rip + record]; jmp [rip + wrapper]; int3
    [0x4c, 0x8b, 0x15, a, b, c, d, 0xff, 0x25, e, f, g, h, 0xcc, 0xcc, 0xcc]
};

/// Its lock also guards the lists, which the internal procedures of one call may extend from several threads.
static FREE_STUBS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

struct Closure {
    stub: usize,
    wrapper: usize,
    record: Vec<usize>,
    next: List,
}

/// A word in the host's frame, at first null.
type List = Option<Box<Closure>>;

fn map_stubs() -> Result<impl Iterator<Item = usize>> {
    use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};
    let refusal = || {
        error!("cannot map the code that calls an internal procedure: {}", std::io::Error::last_os_error())
    };
    unsafe {
        let code =
            libc::mmap(null_mut(), 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if code == MAP_FAILED {
            return Err(refusal());
        }
        code.cast::<[[u8; STUB.len()]; PAGE / STUB.len()]>().write([STUB; _]);
        if libc::mprotect(code, PAGE, PROT_READ | PROT_EXEC) != 0 {
            return Err(refusal());
        }
        Ok((code as usize..code as usize + PAGE).step_by(STUB.len()))
    }
}

/// The same procedure gets the same address throughout a call of its host, as `associated` needs.
#[unsafe(no_mangle)]
unsafe extern "C" fn accc_closure(
    closures: *mut List,
    wrapper: usize,
    record: *const usize,
    words: i64,
) -> usize {
    let mut free = lock(&FREE_STUBS);
    let (closures, record) = (unsafe { &mut *closures }, list(record, words));
    let mut made = std::iter::successors(closures.as_deref(), |closure| closure.next.as_deref());
    if let Some(same) = made.find(|closure| closure.wrapper == wrapper && closure.record == record) {
        return same.stub;
    }
    let stub = loop {
        match free.pop() {
            Some(stub) => break stub,
            None => free.extend(map_stubs().unwrap_or_else(|error| error.exit())),
        }
    };
    let record = record.to_vec();
    unsafe { ((stub + PAGE) as *mut [usize; 2]).write([record.as_ptr() as usize, wrapper]) };
    *closures = Some(Box::new(Closure { stub, wrapper, record, next: closures.take() }));
    stub
}

#[unsafe(no_mangle)]
extern "C" fn accc_end_closures(closures: &mut List) {
    while let Some(closure) = closures.take() {
        lock(&FREE_STUBS).push(closure.stub);
        *closures = closure.next;
    }
}

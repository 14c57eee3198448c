//! The cards and their primary contexts. A context's handle is its card's number plus one.

use std::ffi::{c_char, c_int, c_uint};

use super::entry::{CURRENT, functions};
use super::state::{CARD_BYTES, CARDS, Card, Failure, require, status};
use crate::machine::{PROCESSORS, SHARED_BYTES, THREADS_OF_A_PROCESSOR};
use crate::ptx::WARP_SIZE;
use crate::settings::Settings;

pub(super) const CAPABILITY: usize = 90;

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: &mut c_int) -> c_int {
    *version = 12040;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(code: c_int, text: &mut *const c_char) -> c_int {
    let explanation = match code {
        status::BROKEN_RULE => c"broken rule",
        status::LAUNCH_FAILED => c"a kernel has faulted",
        status::INVALID_VALUE => c"invalid argument",
        status::INVALID_PTX => c"invalid PTX",
        status::NOT_FOUND => c"named symbol not found",
        _ => c"injected failure",
    };
    *text = explanation.as_ptr();
    0
}

/// Copies as much as fits, and a NUL.
pub(super) fn give_text(text: &str, to: *mut u8, room: usize) {
    let length = text.len().min(room.saturating_sub(1));
    unsafe { (to.copy_from(text.as_ptr(), length), to.add(length).write(0)) };
}

fn card_of(device: c_int) -> Result<usize, Failure> {
    usize::try_from(device).ok().filter(|&card| card < CARDS).ok_or(Failure::BrokenRule("the device exists"))
}

functions! {
    fn cuInit[driver](flags: c_uint) {
        require!(flags == 0);
        driver.settings = Settings::from_environment().map_err(|message| {
            eprintln!("simulator: {message}");
            Failure::Status(status::INVALID_VALUE)
        })?;
        driver.is_initialised = true;
    }

    fn cuDeviceGetCount[_](count: &mut c_int) {
        *count = CARDS as c_int;
    }

    fn cuDeviceGet[_](device: &mut c_int, number: c_int) {
        *device = card_of(number)? as c_int;
    }

    fn cuDeviceGetName[_](name: *mut u8, room: c_int, device: c_int) {
        give_text(&format!("Mock card {}", card_of(device)?), name, room as usize);
    }

    fn cuDeviceTotalMem_v2[_](bytes: &mut usize, device: c_int) {
        *bytes = card_of(device).map(|_| CARD_BYTES)?;
    }

    fn cuDeviceGetAttribute[driver](value: &mut c_int, which: c_int, device: c_int) {
        card_of(device)?;
        *value = match which {
            8 => SHARED_BYTES,
            10 => WARP_SIZE,
            16 => PROCESSORS,
            39 => THREADS_OF_A_PROCESSOR,
            75 => CAPABILITY / 10,
            76 => CAPABILITY % 10,
            // Only a program that asks gets pageable memory, so that a host address still faults in all others.
            88 => {
                driver.memory.is_unified = true;
                1
            }
            _ => return Err(Failure::BrokenRule("the attribute is a known one")),
        } as c_int;
    }

    fn cuDevicePrimaryCtxRetain[driver](context: &mut usize, device: c_int) {
        driver.cards[card_of(device)?].retained += 1;
        *context = device as usize + 1;
    }

    fn cuDevicePrimaryCtxRelease_v2[driver](device: c_int) {
        let card = &mut driver.cards[card_of(device)?];
        require!(card.retained > 0);
        card.retained -= 1;
        if card.retained == 0 {
            *card = Card::default();
        }
    }

    fn cuCtxSetCurrent[_](context: usize) {
        require!(context <= CARDS);
        CURRENT.set(context.checked_sub(1));
    }

    fn cuCtxGetCurrent[_](context: &mut usize) {
        *context = CURRENT.get().map_or(0, |card| card + 1);
    }

    fn cuCtxGetDevice[driver](device: &mut c_int) {
        let card = CURRENT.get().filter(|&card| driver.cards[card].retained > 0);
        *device = card.ok_or(Failure::Status(status::INVALID_CONTEXT))? as c_int;
    }

    fn cuCtxSetLimit[driver, card](limit: c_int, bytes: usize) {
        let Card { limits, has_heap, .. } = &mut driver.cards[card];
        let (name, setting) = match limit {
            0 => ("stack", &mut limits.stack_bytes),
            2 if *has_heap => return Err(Failure::Status(status::INVALID_VALUE)),
            2 => ("heap", &mut limits.heap_bytes),
            _ => return Err(Failure::BrokenRule("the limit is a known one")),
        };
        require!(bytes > 0);
        *setting = bytes;
        driver.note(format_args!("limit on the {name}"));
    }
}

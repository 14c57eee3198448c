//! Choosing and describing devices.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int};
use std::sync::Mutex;

use accc_abi::{UNSPECIFIED, device_type, targets};

use crate::error::{Result, or_exit};
use crate::records::Place;
use crate::selection::{self, Choice, Kind, current_kind};
use crate::{control, emu, lock, program};

/// The values of `acc_device_property_t`.
mod property {
    pub(super) const MEMORY: i64 = 1;
    pub(super) const FREE_MEMORY: i64 = 2;
    pub(super) const SHARED_MEMORY_SUPPORT: i64 = 3;
    pub(super) const NAME: i64 = 0x10001;
    pub(super) const VENDOR: i64 = 0x10002;
    pub(super) const DRIVER: i64 = 0x10003;
}

/// `acc_device_current` is one device, whatever the number.
fn described(code: i64, number: i64) -> Result<Choice> {
    control::device(code, if code == device_type::CURRENT { UNSPECIFIED } else { number })
}

routines! {
    fn acc_get_num_devices(_, code: c_int) -> c_int {
        let kind = if code == device_type::NONE { None } else { Kind::find(code)? };
        Ok(kind.map_or(0, Kind::count) as c_int)
    }

    fn acc_set_device_type(place, code: c_int) -> () {
        control::choose(place, code, UNSPECIFIED)
    }

    fn acc_get_device_type(_) -> c_int {
        Ok(current_kind().map_or(device_type::NONE, Kind::code) as c_int)
    }

    fn acc_set_device_num(place, number: c_int, code: c_int) -> () {
        control::choose(place, code, number)
    }

    fn acc_get_device_num(_, code: c_int) -> c_int {
        Ok(control::device(code, UNSPECIFIED)?.number as c_int)
    }

    fn acc_get_property(place, number: c_int, code: c_int, which: c_int) -> usize {
        match (described(code, number)?.accelerator, which) {
            (Some(accelerator), property::MEMORY) => Ok(accelerator.card.memory_bytes),
            (Some(accelerator), property::FREE_MEMORY) => accelerator.with(place, |context| context.free_bytes()),
            (None, property::SHARED_MEMORY_SUPPORT) => Ok(1),
            (Some(_), property::SHARED_MEMORY_SUPPORT) => Ok(program::is_built_for(targets::MANAGED).into()),
            _ => Ok(0),
        }
    }

    fn acc_init(place, code: c_int) -> () {
        control::init(place, code, UNSPECIFIED)
    }

    fn acc_init_device(place, number: c_int, code: c_int) -> () {
        control::init(place, code, number)
    }

    fn acc_shutdown(_, code: c_int) -> () {
        control::shut_down(code, UNSPECIFIED)
    }

    fn acc_shutdown_device(_, number: c_int, code: c_int) -> () {
        control::shut_down(code, number)
    }

    fn acc_on_device(_, code: c_int) -> c_int {
        Ok(c_int::from(if emu::is_in_kernel() {
            matches!(code, device_type::EMU | device_type::NOT_HOST)
        } else if code == device_type::OPENMP_INITIAL {
            crate::openmp::is_initial_device()
        } else {
            code == device_type::HOST || code == device_type::MULTICORE && current_kind() == Some(Kind::Multicore)
        }))
    }

    // C and old programs read its lower half.
    fn acc_get_default_async(_) -> i64 {
        Ok(selection::default_queue())
    }

    fn acc_set_default_async(_, queue: c_int) -> () {
        selection::set_default_queue(queue)
    }
}

fn text_property(number: c_int, code: c_int, which: c_int) -> Option<&'static str> {
    or_exit(Place::Routine("acc_get_property_string"), || -> Result<_> {
        let device = described(code.into(), number.into())?;
        let card = device.accelerator.map(|accelerator| &accelerator.card);
        Ok(match which.into() {
            property::NAME => Some(card.map_or(device.kind.name(), |card| &card.name)),
            property::VENDOR => Some(card.map_or("accc", |card| card.vendor)),
            property::DRIVER => Some(card.map_or(env!("CARGO_PKG_VERSION"), |card| &card.driver)),
            _ => None,
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn acc_get_property_string(number: c_int, code: c_int, which: c_int) -> *const c_char {
    /// The caller may keep a text for good.
    static TEXTS: Mutex<BTreeSet<CString>> = Mutex::new(BTreeSet::new());
    let Some(text) = text_property(number, code, which).and_then(|text| CString::new(text).ok()) else {
        return std::ptr::null();
    };
    let mut texts = lock(&TEXTS);
    texts.insert(text.clone());
    texts.get(&text).map_or(std::ptr::null(), |kept| CStr::as_ptr(kept))
}

#[unsafe(no_mangle)]
extern "C" fn acc_get_property_string_(
    number: &c_int,
    code: &c_int,
    which: &c_int,
    to: *mut u8,
    length: usize,
) {
    let text = text_property(*number, *code, *which).unwrap_or_default();
    for (index, byte) in text.bytes().chain(std::iter::repeat(b' ')).take(length).enumerate() {
        unsafe { to.add(index).write(byte) };
    }
}

//! Device code that no link has made: that of kernels which call routines of other files, where the linker was not accc,
//! or where a shared library has changed since. accc makes it when the first such kernel is launched.

use std::ffi::{CString, c_char, c_void};
use std::fs::File;
use std::io::{Seek, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use accc_abi::{Image, Unit};

use crate::error::{Result, error};
use crate::records::{Static, Text, list};
use crate::{lock, program};

static UNITS: Mutex<Vec<Static<Unit>>> = Mutex::new(Vec::new());
/// The images that lie outside their homes, each with the home that it was made for.
static LATE_IMAGES: Mutex<Vec<(usize, usize)>> = Mutex::new(Vec::new());
/// The homes and targets that have had their turn. It is held while code is made.
static MADE: Mutex<Vec<(usize, String)>> = Mutex::new(Vec::new());
/// The home whose code is being loaded.
static LOADING: AtomicUsize = AtomicUsize::new(0);

/// The executable or shared library that a record belongs to. Kernels of different homes may have the same name.
pub(crate) fn home<T>(record: &T) -> usize {
    let address = std::ptr::from_ref(record) as usize;
    if let Some(&(_, home)) = lock(&LATE_IMAGES).iter().find(|(image, _)| *image == address) {
        return home;
    }
    let mut found: libc::Dl_info = unsafe { std::mem::zeroed() };
    unsafe { libc::dladdr(address as *const c_void, &mut found) };
    found.dli_fbase as usize
}

/// Those of `home` first, and how many they are.
fn units_from(home: usize) -> (Vec<Static<Unit>>, usize) {
    let units = lock(&UNITS).clone();
    let (own, others): (Vec<_>, Vec<_>) = units.into_iter().partition(|unit| self::home(unit.0) == home);
    let count = own.len();
    ([own, others].concat(), count)
}

fn memory_file() -> std::io::Result<File> {
    match unsafe { libc::memfd_create(c"accc".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(std::io::Error::last_os_error()),
        number => Ok(unsafe { File::from_raw_fd(number) }),
    }
}

/// Adds images like `model` for the open kernels of `home`, if it has any.
pub(crate) fn make(home: usize, model: &Image) -> Result {
    let mut made = lock(&MADE);
    let target = format!("{}:{}", Text::new(model.architecture), model.warp_size);
    let (units, own) = units_from(home);
    let open = units[..own].iter().find(|unit| !unit.compiler.is_null());
    let Some(open) = open.filter(|_| !made.contains(&(home, target.clone()))) else { return Ok(()) };
    made.push((home, target.clone()));
    let recorded = Text::new(open.compiler).read();
    let compiler = if Path::new(&*recorded).is_file() { &recorded } else { "accc" };
    let run = || {
        let (mut input, library) = (memory_file()?, memory_file()?);
        units.iter().try_for_each(|unit| input.write_all(list(unit.frame, unit.frame_bytes)))?;
        input.rewind()?;
        let mut command = Command::new(compiler);
        command.args(["late-code", &target, &own.to_string()]).stdin(input).stdout(library.try_clone()?);
        command.output().map(|outcome| (outcome, library))
    };
    let failure = |cause: &str| {
        let failure =
            error!("this compute region calls a routine of another file, and its code could not be made");
        cause.lines().fold(failure, |failure, line| failure.note(line))
    };
    let (outcome, library) = run().map_err(|cause: std::io::Error| {
        failure(&format!("cannot run `{compiler}`: {cause}"))
            .note("put accc on PATH, or link the program with accc")
    })?;
    if !outcome.status.success() {
        return Err(failure(&String::from_utf8_lossy(&outcome.stderr)));
    }
    let path = CString::new(format!("/proc/self/fd/{}", library.as_raw_fd())).unwrap_or_default();
    // The loader would take the next library of that name for this one.
    std::mem::forget(library);
    let known = program::image_count();
    LOADING.store(home, Ordering::Relaxed);
    if unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) }.is_null() {
        return Err(failure(&Text::new(unsafe { libc::dlerror() }).read()));
    }
    let added =
        program::images_from(known).into_iter().map(|image| (std::ptr::from_ref(image.0) as usize, home));
    lock(&LATE_IMAGES).extend(added);
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn accc_register_unit(unit: &'static Unit) {
    lock(&UNITS).push(Static(unit));
}

#[unsafe(no_mangle)]
extern "C" fn accc_register_image_for(image: &'static Image, identity: i64) {
    let Some(unit) = lock(&UNITS).iter().copied().find(|unit| unit.identity == identity) else { return };
    let home = home(unit.0);
    lock(&LATE_IMAGES).push((std::ptr::from_ref(image) as usize, home));
    program::add_image(image);
}

#[unsafe(no_mangle)]
extern "C" fn accc_has_unit(identity: i64) -> i64 {
    lock(&UNITS).iter().any(|unit| unit.identity == identity).into()
}

#[unsafe(no_mangle)]
extern "C" fn accc_host_address(symbol: *const c_char) -> *mut u8 {
    let wanted = Text::new(symbol).as_c_str();
    let (units, _) = units_from(LOADING.load(Ordering::Relaxed));
    let mut known = units.iter().flat_map(|unit| list(unit.0.addresses, unit.0.address_count));
    let found = known.find(|it| Text::new(it.symbol).as_c_str() == wanted).map(|it| it.address);
    let exported =
        || Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, symbol) }.cast::<u8>()).filter(|it| !it.is_null());
    found
        .or_else(exported)
        .unwrap_or_else(|| error!("device code uses `{}`, which the program lacks", Text::new(symbol)).exit())
}

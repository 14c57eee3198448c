//! What tests ask of the driver, and what it reports when the program ends.

use std::ffi::{CStr, CString, c_char, c_int};

use serde_json::json;

use super::entry::{driver, failure};

#[unsafe(no_mangle)]
extern "C" fn mock_configure(setting: *const c_char) {
    driver().failing = failure(&unsafe { CStr::from_ptr(setting) }.to_string_lossy());
}

#[unsafe(no_mangle)]
extern "C" fn mock_trace() -> *const c_char {
    CString::new(driver().trace.clone()).unwrap_or_default().into_raw()
}

#[unsafe(no_mangle)]
extern "C" fn mock_leaks() -> c_int {
    let driver = driver();
    let contexts: usize = driver.cards.iter().map(|card| card.retained).sum();
    let handles = driver.streams.count() + driver.events.count() + driver.modules.count();
    (contexts + handles + driver.allocations + driver.memory.pinned_blocks()) as c_int
}

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = finish;

extern "C" fn finish() {
    let (leaks, driver) = (mock_leaks(), driver());
    if std::env::var_os("MOCK_GPU").is_some() {
        eprintln!("{}leaks: {leaks}", driver.trace);
    }
    let waits = driver.calls.iter().filter(|(name, _)| name.ends_with("Synchronize"));
    _ = driver.report(&json!({ "driver_calls": driver.calls, "synchronisations": waits.map(|(_, count)| count).sum::<u64>() }));
}

//! The entry points around a compute region that may change descriptors in mapped data.

use std::cell::RefCell;
use std::ffi::c_char;
use std::sync::Mutex;

use accc_abi::Holder;

use crate::accelerator::{Objects, Watch};
use crate::descriptor::Descriptor;
use crate::error::{Result, or_exit};
use crate::lock;
use crate::records::{Place, Text, list};
use crate::selection::current;

/// The static variables that some device routine may change.
static STATICS: Mutex<Vec<Objects>> = Mutex::new(Vec::new());

thread_local! {
    static LISTED: RefCell<Vec<Objects>> = const { RefCell::new(Vec::new()) };
    static WATCH: RefCell<Option<Watch>> = const { RefCell::new(None) };
}

fn objects(name: *const c_char, data: Descriptor, holders: *const Holder, count: i64) -> Objects {
    Objects { section: data.section(Text::new(name)), holders: list(holders, count), first: 0 }
}

fn at_line(file: *const c_char, line: i32, outcome: Result) {
    if outcome.is_err() {
        or_exit(Place::line(file, line), || outcome);
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_watch_static(name: *const c_char, data: Descriptor, holders: *const Holder, count: i64) {
    lock(&STATICS).push(objects(name, data, holders, count));
}

#[unsafe(no_mangle)]
extern "C" fn accc_watches_statics() -> i64 {
    (!lock(&STATICS).is_empty()).into()
}

#[unsafe(no_mangle)]
extern "C" fn accc_watch(name: *const c_char, data: Descriptor, holders: *const Holder, count: i64) {
    LISTED.with_borrow_mut(|listed| listed.push(objects(name, data, holders, count)));
}

#[unsafe(no_mangle)]
extern "C" fn accc_watch_begin(file: *const c_char, line: i32) {
    let all = [LISTED.take(), lock(&STATICS).clone()].concat();
    let Some(accelerator) = current().accelerator else { return };
    let watch = accelerator.with(Place::of(std::ptr::null()), |context| context.watch(all));
    at_line(file, line, watch.map(|watch| WATCH.set(Some(watch))));
}

#[unsafe(no_mangle)]
extern "C" fn accc_watch_end(file: *const c_char, line: i32) {
    let Some((accelerator, watch)) = current().accelerator.zip(WATCH.take()) else { return };
    at_line(file, line, accelerator.with(Place::of(std::ptr::null()), |context| context.settle(watch)));
}

//! A fault in accc itself: says where in the user's text it happened and how to report it, and cleans up.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::RefCell;
use std::path::Path;

use accc_frontend::source::{Span, progress};

use crate::failure::tell;

const STATUS: i32 = 70;

thread_local! {
    static CURRENT_FILE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Names the file in the report of an internal error on this thread.
pub fn now_compiling(path: &Path) {
    CURRENT_FILE.set(Some(path.display().to_string()));
    progress::reach(Span::default());
}

pub fn report_from_now_on() {
    std::panic::set_hook(Box::new(|panic| {
        let origin = panic.location().map(|place| format!(" (at {place})")).unwrap_or_default();
        let backtrace = Backtrace::capture();
        let trace = if backtrace.status() == BacktraceStatus::Captured {
            format!("\n{backtrace}")
        } else {
            String::new()
        };
        stop(None, &format!("{}{origin}{trace}", panic.payload_as_str().unwrap_or("a panic")))
    }));
    accc_backend::on_crash(|signal| {
        stop(None, signal_hook::low_level::signal_name(signal).unwrap_or("a signal"))
    });
}

/// Without a `place`, it is where this thread last worked.
pub fn stop(place: Option<String>, cause: &str) -> ! {
    let place = place.or_else(progress::place).or_else(|| CURRENT_FILE.take());
    tell(&format!(
        "{}: internal error: {cause}\n\
         Unless memory ran out, this is a fault in accc {}. Please report it to those you got accc from, with this \
         message, the command line, and the source as `accc -E` prints it.\n",
        place.as_deref().unwrap_or("accc"),
        env!("CARGO_PKG_VERSION"),
    ));
    crate::output::remove_temporaries();
    signal_hook::low_level::exit(STATUS)
}

//! The calls that led to a fault, by their Fortran names. GCC's libbacktrace finds them without using the heap.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::fmt;
use std::io::Write;

const MOST_FRAMES: usize = 40;

type State = *mut c_void;
type Text = *const c_char;
type OnError = extern "C" fn(&mut Trace, Text, c_int);

#[cfg_attr(test, link(name = "backtrace"))]
unsafe extern "C" {
    fn backtrace_create_state(
        program: Text,
        is_threaded: c_int,
        on_error: OnError,
        trace: &mut Trace,
    ) -> State;
    fn backtrace_simple(
        state: State,
        skip: c_int,
        on_frame: extern "C" fn(&mut Trace, usize) -> c_int,
        on_error: OnError,
        trace: &mut Trace,
    ) -> c_int;
    fn backtrace_pcinfo(
        state: State,
        instruction: usize,
        on_line: extern "C" fn(&mut Trace, usize, Text, c_int, Text) -> c_int,
        on_error: OnError,
        trace: &mut Trace,
    ) -> c_int;
    fn backtrace_syminfo(
        state: State,
        instruction: usize,
        on_symbol: extern "C" fn(&mut Trace, usize, Text),
        on_error: OnError,
        trace: &mut Trace,
    );
}

#[repr(C)]
struct Trace {
    state: State,
    /// Frames are left out until this instruction's; 0 from then on.
    first: usize,
    symbol: Text,
    /// The name that was printed last.
    last: Text,
    printed: usize,
    is_done: bool,
}

/// Starts at the frame of the `first` instruction.
pub(crate) fn print(first: usize) {
    let mut trace = Trace {
        state: std::ptr::null_mut(),
        first,
        symbol: std::ptr::null(),
        last: std::ptr::null(),
        printed: 0,
        is_done: false,
    };
    unsafe {
        trace.state = backtrace_create_state(std::ptr::null(), 0, on_error, &mut trace);
        if !trace.state.is_null() {
            backtrace_simple(trace.state, 0, on_frame, on_error, &mut trace);
        }
    }
}

extern "C" fn print_all() {
    print(0);
}

// The extension `call backtrace`. It is weak, since a program may have its own procedure of that name.
std::arch::global_asm!(".weak backtrace_", "backtrace_: jmp {}", sym print_all);

extern "C" fn on_error(_: &mut Trace, _: Text, _: c_int) {}

extern "C" fn on_symbol(trace: &mut Trace, _: usize, symbol: Text) {
    trace.symbol = symbol;
}

extern "C" fn on_frame(trace: &mut Trace, instruction: usize) -> c_int {
    if trace.first == 0 || trace.first == instruction {
        (trace.first, trace.symbol) = (0, std::ptr::null());
        unsafe {
            backtrace_syminfo(trace.state, instruction, on_symbol, on_error, trace);
            backtrace_pcinfo(trace.state, instruction, on_line, on_error, trace);
        }
    }
    trace.is_done.into()
}

fn read<'a>(text: Text) -> Option<&'a str> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str().ok()).flatten()
}

/// Called for each procedure that is inlined at the instruction too.
extern "C" fn on_line(trace: &mut Trace, _: usize, file: Text, line: c_int, function: Text) -> c_int {
    const LIBRARIES: [&str; 6] = ["_ZN", "_R", "_Fortran", "_gfortran", "accc_", "backtrace_"];
    let Some(symbol) = read(function).or(read(trace.symbol)) else { return 0 };
    if LIBRARIES.iter().any(|start| symbol.starts_with(start))
        || read(file).is_some_and(|it| it.ends_with(".rs"))
    {
        return 0;
    }
    // That function only calls the region's own, unless it has absorbed it.
    if symbol.strip_suffix(".gang").is_some_and(|region| Some(region) == read(trace.last)) {
        return 0;
    }
    trace.last = if function.is_null() { trace.symbol } else { function };
    let mut errors = std::io::stderr().lock();
    _ = match read(file).filter(|_| line > 0) {
        _ if trace.printed == MOST_FRAMES => writeln!(errors, "  ..."),
        Some(file) => writeln!(errors, "  in {}, at {file}:{line}", Name(symbol)),
        None => writeln!(errors, "  in {}", Name(symbol)),
    };
    trace.printed += 1;
    trace.is_done = trace.printed > MOST_FRAMES || symbol == "MAIN__" || symbol == "main";
    trace.is_done.into()
}

/// A link name. In accc's, a capital starts the name of each scope, from the outermost.
struct Name<'a>(&'a str);

impl fmt::Display for Name<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut symbol = self.0.split('.').next().unwrap_or_default();
        if let Some((procedure, rest)) = symbol.rsplit_once("_line")
            && let Some((line, _)) = rest.split_once('_')
            && [line, &rest[line.len() + 1..]].iter().all(|number| number.parse::<u32>().is_ok())
        {
            write!(formatter, "the compute region at line {line} of ")?;
            symbol = procedure;
        }
        let Some(mut scopes) = symbol.strip_prefix("_A") else {
            return formatter.write_str(match symbol {
                "MAIN__" | "main" => "the main program",
                _ => symbol.strip_suffix('_').unwrap_or(symbol),
            });
        };
        let mut separator = "";
        while let Some(start) = scopes.rfind(|letter: char| letter.is_ascii_uppercase()) {
            match scopes[start..].split_at(1) {
                ("P", name) => write!(formatter, "{separator}{name}")?,
                ("M", name) => write!(formatter, "{separator}module {name}")?,
                ("S", name) => write!(formatter, "{separator}submodule {name}")?,
                _ => {}
            }
            (scopes, separator) = (&scopes[..start], " of ");
        }
        Ok(())
    }
}

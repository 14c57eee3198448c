//! A signal that ends the program first flushes its files, and for a fault prints a backtrace.
//!
//! Neither is sure to work in a damaged process. So another fault or an alarm moves on to the next step, and the
//! program always dies of the first signal.
#![cfg_attr(test, allow(dead_code))]

use std::ffi::{c_int, c_void};
use std::io::Write;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicU8, AtomicUsize};

use crate::io::flush::flush_all;
use crate::{backtrace, libgfortran};

const FAULTS: [(c_int, &str); 8] = [
    (libc::SIGSEGV, "invalid memory reference (SIGSEGV)"),
    (libc::SIGBUS, "bus error (SIGBUS)"),
    (libc::SIGFPE, "arithmetic exception (SIGFPE)"),
    (libc::SIGILL, "illegal instruction (SIGILL)"),
    (libc::SIGTRAP, "trap (SIGTRAP)"),
    (libc::SIGABRT, "aborted (SIGABRT)"),
    (libc::SIGQUIT, "quit (SIGQUIT)"),
    (libc::SIGXFSZ, "a file has reached its size limit (SIGXFSZ)"),
];
const REQUESTS: [c_int; 5] = [libc::SIGTERM, libc::SIGINT, libc::SIGHUP, libc::SIGXCPU, libc::SIGPIPE];
const SECONDS_FOR_A_STEP: u32 = 10;
const STACK_BYTES: usize = 256 << 10;

static FIRST_SIGNAL: AtomicI32 = AtomicI32::new(0);
/// A request to end that waits for the end of a `write`.
static REQUEST: AtomicI32 = AtomicI32::new(0);
static STEP: AtomicU8 = AtomicU8::new(0);
static FAULTY_INSTRUCTION: AtomicUsize = AtomicUsize::new(0);
/// How far from the stack pointer the bad address was.
static DISTANCE: AtomicUsize = AtomicUsize::new(usize::MAX);

type Handler = extern "C" fn(c_int, &libc::siginfo_t, &mut libc::ucontext_t);

fn handle(signal: c_int, handler: Handler) {
    let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
    action.sa_sigaction = handler as usize;
    action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER | libc::SA_RESTART;
    unsafe { libc::sigaction(signal, &action, null_mut()) };
}

/// Leaves alone the signals that are ignored, or that a library handles.
pub(crate) fn install() {
    let faults = FAULTS.map(|(signal, _)| (signal, on_fault as Handler));
    for (signal, handler) in faults.into_iter().chain(REQUESTS.map(|signal| (signal, on_request as Handler)))
    {
        let mut old: libc::sigaction = unsafe { std::mem::zeroed() };
        if unsafe { libc::sigaction(signal, null_mut(), &mut old) } == 0 && old.sa_sigaction == libc::SIG_DFL
        {
            handle(signal, handler);
        }
    }
    reserve_stack();
}

/// Lets this thread report that its stack is full.
pub(crate) fn reserve_stack() {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    let start: *mut c_void = unsafe { libc::mmap(null_mut(), STACK_BYTES, access, flags, -1, 0) };
    if start != libc::MAP_FAILED {
        unsafe {
            libc::sigaltstack(&libc::stack_t { ss_sp: start, ss_flags: 0, ss_size: STACK_BYTES }, null_mut())
        };
    }
}

fn set_alarm(seconds: u32) {
    handle(libc::SIGALRM, on_alarm);
    unsafe { libc::alarm(seconds) };
}

extern "C" fn on_fault(signal: c_int, details: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    const INSTRUCTION: usize = libc::REG_RIP as usize;
    const STACK: usize = libc::REG_RSP as usize;
    let (registers, address) = (&mut context.uc_mcontext.gregs, unsafe { details.si_addr() } as i64);
    if is_first(signal) {
        DISTANCE.store(address.abs_diff(registers[STACK]) as usize, SeqCst);
        // After a call of a bad address, the backtrace starts at the caller. The handler never returns.
        if signal == libc::SIGSEGV && address == registers[INSTRUCTION] {
            registers[INSTRUCTION] = unsafe { *(registers[STACK] as *const i64) } - 1;
            registers[STACK] += 8;
        }
        FAULTY_INSTRUCTION.store(registers[INSTRUCTION] as usize, SeqCst);
    }
    die()
}

/// Claims the report for this thread. Any other thread that is ending the program goes first.
fn is_first(signal: c_int) -> bool {
    if !libgfortran::claim_ending() {
        libgfortran::take_over();
    }
    FIRST_SIGNAL.compare_exchange(0, signal, SeqCst, SeqCst).is_ok()
}

extern "C" fn on_request(signal: c_int, _: &libc::siginfo_t, _: &mut libc::ucontext_t) {
    if libgfortran::ender() != 0 {
        _ = FIRST_SIGNAL.compare_exchange(0, signal, SeqCst, SeqCst);
        if STEP.load(SeqCst) == 0 {
            set_alarm(SECONDS_FOR_A_STEP);
        }
    } else if signal != libc::SIGPIPE && libgfortran::is_writing() {
        // The unit's buffer may be half changed.
        if REQUEST.swap(signal, SeqCst) == 0 {
            set_alarm(1);
        }
    } else {
        is_first(signal);
        die()
    }
}

#[inline]
pub(crate) fn obey_request() {
    if REQUEST.load(Relaxed) != 0 {
        is_first(REQUEST.load(SeqCst));
        die()
    }
}

extern "C" fn on_alarm(_: c_int, _: &libc::siginfo_t, _: &mut libc::ucontext_t) {
    match libgfortran::ender() {
        0 => obey_request(),
        ender if ender == libgfortran::this_thread() => die(),
        ender => _ = unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), ender, libc::SIGALRM) },
    }
}

fn die() -> ! {
    let signal = FIRST_SIGNAL.load(SeqCst);
    let begins = |step| STEP.compare_exchange(step, step + 1, SeqCst, SeqCst).is_ok();
    if begins(0) {
        set_alarm(SECONDS_FOR_A_STEP);
        libgfortran::take_over();
        _ = flush_all();
        unsafe { libc::fflush(null_mut()) };
    }
    if let Some((_, cause)) = FAULTS.iter().find(|&&(fault, _)| fault == signal).filter(|_| begins(1)) {
        set_alarm(SECONDS_FOR_A_STEP);
        let is_overflow = signal == libc::SIGSEGV && DISTANCE.load(SeqCst) < 64 << 10;
        let cause =
            if is_overflow { "the stack is full (SIGSEGV); `ulimit -s` gives it more room" } else { cause };
        _ = writeln!(std::io::stderr(), "accc: error: {cause}");
        backtrace::print(FAULTY_INSTRUCTION.load(SeqCst));
    }
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        libc::_exit(128 + signal)
    }
}

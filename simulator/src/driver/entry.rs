//! What every function of the driver does first and last.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use super::state::{Driver, Failure, Result, require, status};

thread_local! {
    /// The card whose context is current.
    pub(super) static CURRENT: Cell<Option<usize>> = const { Cell::new(None) };
    static IS_IN_A_CALL: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn driver() -> MutexGuard<'static, Driver> {
    static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(|| {
        let failing = std::env::var("MOCK_GPU").ok().and_then(|setting| failure(&setting));
        Mutex::new(Driver { failing, ..Driver::default() })
    });
    DRIVER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reads `FUNCTION STATUS`.
pub(super) fn failure(setting: &str) -> Option<(String, c_int)> {
    let (function, status) = setting.split_once(' ')?;
    Some((function.to_owned(), status.parse().ok()?))
}

pub(super) fn enter(name: &'static str, action: impl FnOnce(&mut Driver) -> Result) -> c_int {
    let is_in_a_callback = IS_IN_A_CALL.replace(true);
    let checked = || {
        require!(!is_in_a_callback);
        let driver = &mut *driver();
        require!(driver.is_initialised || name == "cuInit");
        *driver.calls.entry(name).or_default() += 1;
        match &driver.failing {
            Some((function, status)) if function == name => Err(Failure::Status(*status)),
            _ => action(driver),
        }
    };
    let outcome = checked();
    IS_IN_A_CALL.set(is_in_a_callback);
    match outcome {
        Ok(()) => 0,
        Err(Failure::Status(status)) => status,
        Err(Failure::BrokenRule(rule)) => {
            eprintln!("simulator: {name}: broken rule: {rule}");
            status::BROKEN_RULE
        }
    }
}

pub(super) fn current_card(driver: &Driver) -> Result<usize> {
    let card = CURRENT.get().filter(|&card| driver.cards[card].retained > 0);
    let card = card.ok_or(Failure::BrokenRule("a context is current"))?;
    if driver.cards[card].has_faulted { Err(Failure::Status(status::LAUNCH_FAILED)) } else { Ok(card) }
}

/// Exports functions. The names in brackets are the driver's state and, where a context must be current, its card.
macro_rules! functions {
    ($(fn $name:ident[$driver:pat_param $(, $card:pat_param)?]($($parameter:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        pub(crate) extern "C" fn $name($($parameter: $type),*) -> std::ffi::c_int {
            $crate::driver::entry::enter(stringify!($name), |driver| {
                $(let $card = $crate::driver::entry::current_card(driver)?;)?
                let $driver = driver;
                $body;
                Ok(())
            })
        }
    )*};
}
pub(super) use functions;

//! The routines of cuBLAS, in three forms: with a handle, in BLAS's style, and under BLAS's own names.

use std::ffi::c_int;

use accc_abi::libraries::{Kind, Precision, Routine};

use super::cublas_handles::{
    INVALID_VALUE, NOT_INITIALIZED, call_vendor, default_handle, stream_of, stream_on_host, with_pointer_mode,
};
use super::loading::{Pair, Words};
use super::{Provider, after_queueing, blas, finish, is_on_device, provider, run_on_host};
use crate::error::{Result, error, or_exit};
use crate::managed;
use crate::records::Place;
use crate::selection::current;

/// A word for each of the routine's parameters, as cuBLAS takes it.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub(super) routine: Routine,
    pub(super) words: Words,
}

impl Call {
    /// The upper half of an `int`'s word is undefined, and so are the words past the last.
    fn new(routine: Routine, given: &[usize]) -> Self {
        let mut words: Words = [0; _];
        for ((word, &given), (_, kind)) in words.iter_mut().zip(given).zip(routine.parameters()) {
            *word =
                if matches!(kind, Kind::Integer | Kind::Choice(_)) { given as c_int as usize } else { given };
        }
        Self { routine, words }
    }

    pub(super) fn arguments(&self) -> impl Iterator<Item = (&'static str, Kind, usize)> + use<> {
        self.routine.parameters().zip(self.words).map(|((name, kind), word)| (name, kind, word))
    }

    pub(super) fn find(&self, wanted: &str) -> Option<usize> {
        self.arguments().find(|&(name, ..)| name == wanted).map(|(.., word)| word)
    }

    fn arrays(&self) -> Vec<(&'static str, usize)> {
        let arrays = self.arguments().filter(|(_, kind, _)| matches!(kind, Kind::Array | Kind::Arrays));
        arrays.map(|(name, _, address)| (name, address)).collect()
    }

    fn has_scalars_on_device(&self, place: Place) -> Result<bool> {
        let first = self.arguments().find(|(_, kind, _)| matches!(kind, Kind::Number(_) | Kind::Index));
        first.map_or(Ok(false), |(.., address)| is_on_device(place, address))
    }

    /// `is_classic` says that the program cannot know the handle's pointer mode.
    fn run(mut self, place: Place, handle: usize, is_classic: bool) -> Result<c_int> {
        let is_unknown = |(_, kind, word)| matches!(kind, Kind::Choice(all) if word >= all.len());
        if self.arguments().any(is_unknown) {
            return Ok(INVALID_VALUE);
        }
        let (provider, is_on_device) = (provider(place)?, self.has_scalars_on_device(place)?);
        if provider == Provider::Host {
            let Some(stream) = stream_on_host(handle) else { return Ok(NOT_INITIALIZED) };
            if !blas::is_valid(&self) {
                return Ok(INVALID_VALUE);
            }
            // An empty array has no address on the device.
            let is_empty = ["m", "n", "k", "batchcount"].iter().any(|name| self.find(name) == Some(0));
            let arrays = if is_empty { Vec::new() } else { self.arrays() };
            run_on_host(place, stream, &arrays, blas::prepare(self, !is_on_device)?)?;
            let waits = self.routine.result().is_some() && !is_on_device;
            return if waits { finish(place, stream).map(|()| 0) } else { Ok(0) };
        }
        for (word, (_, kind)) in self.words.iter_mut().zip(self.routine.parameters()) {
            if let (Provider::Amd, Kind::Choice(all)) = (provider, kind) {
                *word = all[*word].1 as usize;
            }
        }
        self.words.rotate_right(1);
        self.words[0] = handle;
        let call = || call_vendor(provider, &self.routine.c_name(), &self.words);
        let status =
            if is_on_device || is_classic { with_pointer_mode(handle, is_on_device, call) } else { call() };
        after_queueing(place, stream_of(handle)).and(status)
    }
}

fn with_handle(name: &'static str, routine: Routine, [handle, rest @ ..]: Words) -> c_int {
    let place = Place::Routine(name);
    or_exit(place, || Call::new(routine, &rest).run(place, handle, false))
}

/// A choice is a letter, the result is returned, and a failure ends the program. Under BLAS's own name, a routine runs
/// where its arrays are.
fn classic(name: &'static str, routine: Routine, mut words: Words, may_be_on_host: bool) -> Pair {
    let (place, count, mut result) =
        (Place::Routine(name), routine.classic_parameters().count(), Pair::default());
    for (word, (_, kind)) in words.iter_mut().zip(routine.classic_parameters()) {
        if let Kind::Choice(all) = kind {
            let letter = unsafe { *(*word as *const u8) }.to_ascii_uppercase();
            *word = all.iter().position(|&(known, _)| known == letter).unwrap_or(all.len());
        }
    }
    if routine.is_out_of_place() {
        words.copy_within(count - 2..count, count);
    } else {
        words[count] = &raw mut result as usize;
    }
    let call = Call::new(routine, &words);
    or_exit(place, || {
        let mut is_for_card = true;
        let mut is_only_for_card = !may_be_on_host;
        for (_, address) in call.arrays().into_iter().filter(|_| may_be_on_host) {
            is_only_for_card |= is_on_device(place, address)?;
            is_for_card &= current().accelerator.is_some() && managed::block_at(address).is_some();
        }
        let status = if is_only_for_card || is_for_card {
            let (handle, waits) = (default_handle(), !is_only_for_card);
            let status = call.run(place, handle, true)?;
            if waits {
                finish(place, stream_of(handle))?
            }
            status
        } else if blas::is_valid(&call) {
            blas::prepare(call, false)?();
            0
        } else {
            INVALID_VALUE
        };
        match status {
            0 => Ok(()),
            INVALID_VALUE => {
                Err(error!("a letter, a size, an increment or a leading dimension is not valid"))
            }
            _ => Err(error!("cuBLAS fails with status {status}")),
        }
    });
    result
}

impl From<Pair> for i64 {
    fn from(index: Pair) -> Self {
        index.0.to_bits() as Self
    }
}

/// One signature serves all: under the System V convention, the words that a caller does not pass can still be read.
macro_rules! entry_point {
    ($symbol:expr, $result:ty, |$words:ident| $body:expr) => {
        entry_point!($symbol, $result, |$words| $body, a b c d e f g h i j k l m n o p q r);
    };
    ($symbol:expr, $result:ty, |$words:ident| $body:expr, $($word:ident)*) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            extern "C" fn exported($($word: usize),*) -> $result {
                let $words = [$($word),*];
                $body.into()
            }
        };
    };
}

macro_rules! entry_points {
    (
        standard { $($signature:literal -> $result:ty: $($precision:ident $name:ident),*;)* }
        extensions { $($other_signature:literal: $($other_precision:ident $other:ident),*;)* }
    ) => {
        $($(const _: () = {
            const NAME: &str = concat!("cublas", stringify!($name));
            const ROUTINE: Routine = Routine::new(stringify!($name), Precision::$precision, $signature, true);
            entry_point!(concat!("__wrap_cublas", stringify!($name), "_v2"), c_int, |words| with_handle(NAME, ROUTINE, words));
            entry_point!(concat!("accc_cuda_cublas", stringify!($name)), $result, |words| classic(NAME, ROUTINE, words, false));
            entry_point!(concat!("accc_cuda_", stringify!($name)), $result, |words| classic(ROUTINE.name, ROUTINE, words, true));
        };)*)*
        $($(entry_point!(concat!("__wrap_cublas", stringify!($other)), c_int, |words| {
            let routine = Routine::new(stringify!($other), Precision::$other_precision, $other_signature, false);
            with_handle(concat!("cublas", stringify!($other)), routine, words)
        });)*)*
    };
}
accc_abi::blas_routines!(entry_points);

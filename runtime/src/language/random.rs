//! `random_number` and its seeds. LLVM's generator repeats itself after 2^31 numbers, which a simulation soon draws.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use accc_abi::SEED_SIZE;
use xxhash_rust::xxh3::xxh3_64;

use crate::libgfortran::{self, Class, Element, Vector};

const WORDS: usize = SEED_SIZE / 2;

/// The generator's state, and the rest of the seed, which was hashed into it.
static STATE: AtomicU64 = AtomicU64::new(FIRST_STATE);
static REST: [AtomicU64; WORDS - 1] = [const { AtomicU64::new(0) }; WORDS - 1];
const FIRST_STATE: u64 = 0x243f_6a88_85a3_08d3;

fn rest() -> [u64; WORDS - 1] {
    REST.each_ref().map(|word| word.load(Relaxed))
}

fn hash_of_rest() -> u64 {
    xxh3_64(rest().map(u64::to_le_bytes).as_flattened())
}

/// A library that gfortran compiled draws from libgfortran's generator, which the program's seed must govern too.
fn start_at(state: u64) {
    STATE.store(state, Relaxed);
    let mut generator = fastrand::Rng::with_seed(!state);
    // No version of GCC wants more.
    let seed: [i32; 33] = std::array::from_fn(|_| generator.i32(..));
    let integer = Element { class: Class::Integer, kind: 4, bytes: 4 };
    let put = Vector::new(integer, seed.as_ptr() as usize, seed.len());
    unsafe { libgfortran::random_seed_i4(std::ptr::null_mut(), &put, std::ptr::null_mut()) };
}

#[unsafe(no_mangle)]
extern "C" fn accc_random_bits() -> u64 {
    let mut state = STATE.load(Relaxed);
    loop {
        let mut generator = fastrand::Rng::with_seed(state);
        let bits = generator.u64(..);
        // The exchange keeps threads from drawing one number twice, and would slow down a program that has none.
        if !crate::openmp::has_threads() {
            STATE.store(generator.get_seed(), Relaxed);
            return bits;
        }
        match STATE.compare_exchange(state, generator.get_seed(), Relaxed, Relaxed) {
            Ok(_) => return bits,
            Err(newer) => state = newer,
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_random_put(seed: &[u64; WORDS]) {
    REST.iter().zip(&seed[1..]).for_each(|(word, &given)| word.store(given, Relaxed));
    start_at(seed[0].wrapping_add(hash_of_rest()));
}

#[unsafe(no_mangle)]
extern "C" fn accc_random_get(seed: &mut [u64; WORDS]) {
    seed[0] = STATE.load(Relaxed).wrapping_sub(hash_of_rest());
    seed[1..].copy_from_slice(&rest());
}

#[unsafe(no_mangle)]
extern "C" fn accc_random_restart(repeatable: i32) {
    REST.iter().for_each(|word| word.store(0, Relaxed));
    start_at(if repeatable != 0 { FIRST_STATE } else { RandomState::new().hash_one(()) });
}

//! cuBLAS's routines by the host's BLAS.

use accc_abi::libraries::{Kind, Precision};

use super::cublas::Call;
use super::loading::{Function, Library, MOST_WORDS, Pair, Words};
use crate::error::Result;

static BLAS: Library = Library::new(
    &["libblas.so.3", "libopenblas.so.0", "libflexiblas.so.3"],
    "install a BLAS, as by `apt-get install libopenblas0`",
);

/// BLAS would end the program where cuBLAS returns a status.
pub(super) fn is_valid(call: &Call) -> bool {
    let get = |name| call.find(name).map(|word| word as isize);
    let [m, n, k] = ["m", "n", "k"].map(|name| get(name).unwrap_or(0));
    let rows = |trans, plain, transposed| if get(trans) == Some(0) { plain } else { transposed };
    let (has, is_geam) = (|name| get(name).is_some(), call.routine.name.ends_with("geam"));
    let (a, b, c) = match () {
        () if is_geam => (rows("transa", m, n), rows("transb", m, n), m),
        () if has("transa") => (rows("transa", m, k), rows("transb", k, n), m),
        () if has("side") => (rows("side", m, n), m, m),
        () if has("ldc") => (rows("trans", n, k), rows("trans", n, k), n),
        () if has("kl") => (get("kl").unwrap_or(0) + get("ku").unwrap_or(0) + 1, 0, 0),
        () if has("k") => (k + 1, 0, 0),
        () => (get("m").unwrap_or(n), 0, 0),
    };
    let is_on_vectors = !has("lda") && !has("ap");
    call.arguments().all(|(name, kind, word)| match (name, kind) {
        (_, Kind::Choice(all)) => word < all.len(),
        (_, Kind::Integer) if is_on_vectors => true,
        ("lda", _) => word as isize >= a.max(1),
        ("ldb", _) => word as isize >= b.max(1),
        ("ldc", _) => word as isize >= c.max(1),
        ("incx" | "incy", _) => word != 0,
        (_, Kind::Integer) => word as isize >= 0,
        _ => true,
    })
}

/// With `captures`, the scalars are read now, and not when the work runs.
pub(super) fn prepare(mut call: Call, captures: bool) -> Result<impl FnOnce() + Send + 'static> {
    let name = call.routine.name.trim_end_matches("Batched").trim_end_matches("Strided").to_lowercase();
    let function = (!name.ends_with("geam")).then(|| BLAS.function(&format!("{name}_"))).transpose()?;
    let mut scalars = Box::new([Pair::default(); MOST_WORDS]);
    for (index, (name, kind, address)) in call.arguments().enumerate().filter(|_| captures) {
        if let Kind::Number(precision) = kind
            && name != "result"
        {
            call.words[index] = &raw mut scalars[index] as usize;
            copy(call.words[index], address, precision.bytes());
        }
    }
    Ok(move || {
        match function {
            Some(function) => {
                (0..call.find("batchcount").unwrap_or(1)).for_each(|it| run(function, &call, it))
            }
            None => add_matrices(&call),
        }
        drop(scalars)
    })
}

fn copy(to: usize, from: usize, bytes: usize) {
    unsafe { (to as *mut u8).copy_from(from as *const u8, bytes) }
}

/// Does one member of a batch.
fn run(function: Function, call: &Call, member: usize) {
    let (get, bytes) = (|name: &str| call.find(name).unwrap_or(0), call.routine.precision.bytes());
    let mut arguments: Vec<_> = call.arguments().collect();
    if call.routine.is_out_of_place() {
        (0..get("n")).for_each(|it| {
            copy(get("c") + it * get("ldc") * bytes, get("b") + it * get("ldb") * bytes, get("m") * bytes)
        });
        arguments.retain(|(name, ..)| !matches!(*name, "b" | "ldb"));
    }
    arguments.retain(|&(name, kind, _)| kind != Kind::Long && !matches!(name, "result" | "batchcount"));
    // Whole words suit a BLAS with integers of either size.
    let mut values: Words = [0; _];
    let mut words: Vec<usize> = Vec::new();
    for (value, &(name, kind, word)) in values.iter_mut().zip(&arguments) {
        *value = if let Kind::Choice(all) = kind { all[word].0.into() } else { word };
        words.push(match kind {
            Kind::Integer | Kind::Choice(_) => std::ptr::from_mut(value) as usize,
            Kind::Array if member > 0 => {
                word.wrapping_add(get(&format!("stride{name}")).wrapping_mul(member * bytes))
            }
            Kind::Arrays => unsafe { *(word as *const usize).add(member) },
            _ => word,
        });
    }
    let lengths_of_letters =
        arguments.iter().filter(|(_, kind, _)| matches!(kind, Kind::Choice(_))).map(|_| 1);
    words.extend(lengths_of_letters);
    match call.routine.result() {
        Some(Kind::Index) => unsafe { *(get("result") as *mut i32) = function.call(&words) },
        Some(Kind::Number(precision)) => {
            let result: Pair = unsafe { function.call(&words) };
            copy(get("result"), &raw const result as usize, precision.bytes());
        }
        _ => unsafe { function.call(&words) },
    }
}

fn load(precision: Precision, address: usize) -> [f64; 2] {
    let part = |index| match precision.real() {
        _ if index == 1 && !precision.is_complex() => 0.0,
        Precision::S => unsafe { *(address as *const f32).add(index) }.into(),
        _ => unsafe { *(address as *const f64).add(index) },
    };
    [0, 1].map(part)
}

/// `geam`, which BLAS lacks. A matrix whose factor is zero is not read.
fn add_matrices(call: &Call) {
    let (get, precision) = (|name| call.find(name).unwrap_or(0), call.routine.precision);
    let terms = [["alpha", "transa", "a", "lda"], ["beta", "transb", "b", "ldb"]].map(|names| names.map(get));
    let [m, n, c, ldc] = ["m", "n", "c", "ldc"].map(get);
    for (row, column) in (0..n).flat_map(|column| (0..m).map(move |row| (row, column))) {
        let mut sum = [0.0; 2];
        for [factor, operation, matrix, leading] in terms {
            let [p, q] = load(precision, factor);
            if [p, q] != [0.0; 2] {
                let index = if operation == 0 { row + column * leading } else { column + row * leading };
                let [x, y] = load(precision, matrix + index * precision.bytes());
                let y = if operation == 2 { -y } else { y };
                sum = [sum[0] + p * x - q * y, sum[1] + p * y + q * x];
            }
        }
        let (to, singles) = (c + (row + column * ldc) * precision.bytes(), sum.map(|part| part as f32));
        let from =
            if precision.real() == Precision::S { singles.as_ptr() as usize } else { sum.as_ptr() as usize };
        copy(to, from, precision.bytes());
    }
}

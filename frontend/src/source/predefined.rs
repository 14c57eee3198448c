//! The macros that every preprocessed file starts with.

use chrono::{DateTime, Local, NaiveDateTime};

/// The release of gfortran that accc answers as, to build systems and to `#if`.
pub const GNU_VERSION: &str = "13.1.0";

const FIXED: &[&str] = &[
    "__ACCC__=1",
    concat!("__ACCC_MAJOR__=", env!("CARGO_PKG_VERSION_MAJOR")),
    concat!("__ACCC_MINOR__=", env!("CARGO_PKG_VERSION_MINOR")),
    concat!("__ACCC_PATCH__=", env!("CARGO_PKG_VERSION_PATCH")),
    concat!("__VERSION__=\"", env!("CARGO_PKG_VERSION"), "\""),
    "__GFORTRAN__=1",
    "__GFC_INT_1__=1",
    "__GFC_INT_2__=1",
    "__GFC_INT_4__=1",
    "__GFC_INT_8__=1",
    "__GFC_INT_16__=1",
    "__GFC_REAL_4__=1",
    "__GFC_REAL_8__=1",
    "__GFC_REAL_10__=1",
    "__GFC_REAL_16__=1",
    "_LANGUAGE_FORTRAN=1",
    "__linux__=1",
    "_LP64=1",
    "__LP64__=1",
    "__CHAR_BIT__=8",
    "__SIZEOF_SHORT__=2",
    "__SIZEOF_INT__=4",
    "__SIZEOF_LONG__=8",
    "__SIZEOF_LONG_LONG__=8",
    "__SIZEOF_POINTER__=8",
    "__SIZEOF_SIZE_T__=8",
    "__SIZEOF_FLOAT__=4",
    "__SIZEOF_DOUBLE__=8",
    "__SIZEOF_LONG_DOUBLE__=16",
    "__ORDER_LITTLE_ENDIAN__=1234",
    "__ORDER_BIG_ENDIAN__=4321",
    "__ORDER_PDP_ENDIAN__=3412",
    "__BYTE_ORDER__=1234",
    "__FLOAT_WORD_ORDER__=1234",
];

/// Reproducible builds give the time in `SOURCE_DATE_EPOCH`.
fn now() -> NaiveDateTime {
    let given = std::env::var("SOURCE_DATE_EPOCH").ok().and_then(|seconds| seconds.parse().ok());
    let given = given.and_then(|seconds| DateTime::from_timestamp(seconds, 0));
    given.map_or_else(|| Local::now().naive_local(), |time| time.naive_utc())
}

/// Each as `-D` takes it.
pub(super) fn macros(options: &super::Options) -> impl Iterator<Item = String> {
    let now = now();
    let times = [r#"__DATE__="%b %e %Y""#, r#"__TIME__="%T""#, r#"__TIMESTAMP__="%a %b %e %T %Y""#];
    let fixed = FIXED.iter().copied().chain(options.openacc.then_some("_OPENACC=202506"));
    let fixed = fixed.chain((options.openmp == super::OpenMp::On).then_some("_OPENMP=201511"));
    let parts = ["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"].into_iter().zip(GNU_VERSION.split('.'));
    let version = parts.map(|(name, number)| format!("{name}={number}"));
    fixed.map(String::from).chain(version).chain(times.map(|pattern| now.format(pattern).to_string()))
}

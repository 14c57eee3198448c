//! The names of intrinsic procedures.

use super::standards;
use crate::sema::context::Context;
use crate::sema::context::scopes::Origin;
use crate::sema::context::symbol::Meaning;
use crate::tree::{Intrinsic, Returns};

/// Older and customary names, after the generic that each stands for.
const OTHER_NAMES: &[(&str, &str)] = &[
    ("abs", "iabs dabs cabs cdabs zabs"),
    ("achar", "char"),
    ("acos", "dacos"),
    ("acosd", "dacosd"),
    ("acosh", "dacosh"),
    ("aimag", "imag dimag imagpart"),
    ("aint", "dint"),
    ("anint", "dnint"),
    ("asin", "dasin"),
    ("asind", "dasind"),
    ("asinh", "dasinh"),
    ("atan", "datan"),
    ("atan2", "datan2"),
    ("atan2d", "datan2d"),
    ("atand", "datand"),
    ("atanh", "datanh"),
    ("bessel_j0", "besj0 dbesj0"),
    ("bessel_j1", "besj1 dbesj1"),
    ("bessel_jn", "besjn dbesjn"),
    ("bessel_y0", "besy0 dbesy0"),
    ("bessel_y1", "besy1 dbesy1"),
    ("bessel_yn", "besyn dbesyn"),
    ("cmplx", "complex"),
    ("conjg", "dconjg"),
    ("cos", "dcos ccos cdcos zcos"),
    ("cosd", "dcosd"),
    ("cosh", "dcosh"),
    ("dble", "dfloat dreal"),
    ("dim", "idim ddim"),
    ("erf", "derf"),
    ("erfc", "derfc"),
    ("exp", "dexp cexp cdexp zexp"),
    ("gamma", "dgamma"),
    ("iachar", "ichar"),
    ("iand", "and"),
    ("ieor", "xor"),
    ("int", "ifix idint int2 int8"),
    ("ior", "or"),
    ("len_trim", "lnblnk"),
    ("loc", "%loc"),
    ("log", "alog dlog clog cdlog zlog"),
    ("log10", "alog10 dlog10"),
    ("log_gamma", "lgamma algama dlgama"),
    ("max", "max0 amax1 dmax1 amax0 max1"),
    ("min", "min0 amin1 dmin1 amin0 min1"),
    ("mod", "amod dmod"),
    ("nint", "idnint"),
    ("real", "float sngl realpart ieee_real"),
    ("selected_real_kind", "ieee_selected_real_kind"),
    ("shifta", "rshift"),
    ("shiftl", "lshift"),
    ("sign", "isign dsign"),
    ("sin", "dsin csin cdsin zsin"),
    ("sind", "dsind"),
    ("sinh", "dsinh"),
    ("sizeof", "c_sizeof"),
    ("sqrt", "dsqrt csqrt cdsqrt zsqrt"),
    ("tan", "dtan"),
    ("tand", "dtand"),
    ("tanh", "dtanh"),
];

pub fn by_name(name: &str) -> Option<Intrinsic> {
    let generic = || OTHER_NAMES.iter().find(|(_, others)| others.split(' ').any(|other| other == name));
    Intrinsic::from_name(name).or_else(|| Intrinsic::from_name(generic()?.0))
}

/// Those of the intrinsic modules need a `use`.
fn without_use(name: &str) -> Option<Intrinsic> {
    by_name(name).filter(|_| !["c_", "compiler_", "ieee_"].iter().any(|prefix| name.starts_with(prefix)))
}

pub fn is_intrinsic(name: &str) -> bool {
    without_use(name).is_some()
}

pub fn intrinsic_meaning(cx: &Context, name: &str, function: bool) -> Option<Meaning> {
    let standard = cx.options.standard.filter(|_| cx.scopes.here().origin == Origin::ThisFile);
    without_use(name)
        .filter(|_| standard.is_none_or(|year| standards::has_intrinsic(year, name)))
        .filter(|it| (it.returns() != Returns::Nothing) == function)
        .map(|_| Meaning::Intrinsic(name.into()))
}

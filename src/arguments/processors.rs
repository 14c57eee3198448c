//! `-march=` and `-tp=`. LLVM ends the process on a name that it does not know, and has no call that lists them.

use super::usage;
use crate::failure::Result;

const KNOWN: &str = "native x86-64 x86-64-v2 x86-64-v3 x86-64-v4 \
    nocona core2 penryn corei7 nehalem westmere corei7-avx sandybridge core-avx-i ivybridge core-avx2 haswell broadwell \
    skylake skylake-avx512 cascadelake cooperlake cannonlake icelake-client icelake-server tigerlake rocketlake \
    sapphirerapids emeraldrapids graniterapids graniterapids-d diamondrapids alderlake raptorlake meteorlake arrowlake \
    arrowlake-s lunarlake pantherlake novalake wildcatlake atom bonnell silvermont goldmont goldmont-plus tremont \
    gracemont sierraforest grandridge clearwaterforest knl knm \
    k8 opteron athlon64 amdfam10 barcelona btver1 btver2 bdver1 bdver2 bdver3 bdver4 znver1 znver2 znver3 znver4 znver5";

/// LLVM's name for what gfortran or nvfortran calls `name`.
pub(super) fn named(name: &str) -> Result<String> {
    let own = match name.trim_end_matches("-64") {
        "x86" => name.into(),
        "host" => "native".into(),
        "px" | "generic" | "x64" => "x86-64".into(),
        "icelake" => "icelake-server".into(),
        "zen" => "znver1".into(),
        name => name.replace("zen", "znver"),
    };
    match KNOWN.split(' ').any(|known| known == own) {
        true => Ok(own),
        false => Err(usage(format!("`{name}` is not a processor that accc knows; they are: {KNOWN}"))),
    }
}

/// LLVM's name for the extension of the instruction set that `-mNAME` turns on.
pub(super) fn extension(name: &str) -> Option<&str> {
    const KNOWN: &str = "sse3 ssse3 sse4.1 sse4.2 avx avx2 fma avx512f avx512bw avx512cd avx512dq avx512vl";
    let name = if name == "sse4" { "sse4.2" } else { name };
    KNOWN.split(' ').find(|&known| known == name)
}

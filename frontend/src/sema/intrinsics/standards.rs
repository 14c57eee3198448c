//! Which standard brought each intrinsic procedure. Under an earlier one, its name is the program's own.

const EXTENSION: u16 = u16::MAX;

/// Those of Fortran 95 are not listed.
const SINCE: [(u16, &str); 5] = [
    (
        2003,
        "command_argument_count extends_type_of get_command get_command_argument get_environment_variable \
        is_iostat_end is_iostat_eor move_alloc new_line same_type_as selected_char_kind",
    ),
    (
        2008,
        "acosh asinh atanh bessel_j0 bessel_j1 bessel_jn bessel_y0 bessel_y1 bessel_yn bge bgt ble blt dshiftl dshiftr \
        erf erfc erfc_scaled execute_command_line findloc gamma hypot iall iany iparity is_contiguous leadz log_gamma \
        maskl maskr merge_bits norm2 parity popcnt poppar shifta shiftl shiftr storage_size trailz",
    ),
    (2018, "random_init rank"),
    (2023, "acosd asind atan2d atand cosd sind tand"),
    (
        EXTENSION,
        "abort algama and besj0 besj1 besjn besy0 besy1 besyn cdabs cdcos cdexp cdlog cdsin cdsqrt complex dacosd dacosh \
        dasind dasinh datan2d datand datanh dbesj0 dbesj1 dbesjn dbesy0 dbesy1 dbesyn dcmplx dconjg dcosd derf derfc \
        dfloat dgamma dimag dlgama dreal dsind dtand exit flush imag imagpart int2 int8 isnan lgamma lnblnk loc lshift \
        or realpart rshift sizeof xor zabs zcos zexp zlog zsin zsqrt",
    ),
];

pub fn has_intrinsic(year: u16, name: &str) -> bool {
    SINCE.iter().all(|&(since, names)| since <= year || names.split(' ').all(|it| it != name))
}

//! The text of the modules for cuBLAS and cuFFT, whose hundreds of interfaces follow a few patterns.

use accc_abi::libraries::{BLAS, Kind, PREFIX, Precision, Routine};

const BLAS_TYPES: &str = "module accc_cublas_types
integer, parameter :: cublas_status_success = 0, cublas_status_not_initialized = 1, cublas_status_alloc_failed = 3, &
  cublas_status_invalid_value = 7, cublas_status_arch_mismatch = 8, cublas_status_mapping_error = 11, &
  cublas_status_execution_failed = 13, cublas_status_internal_error = 14, cublas_status_not_supported = 15, &
  cublas_fill_mode_lower = 0, cublas_fill_mode_upper = 1, cublas_diag_non_unit = 0, cublas_diag_unit = 1, &
  cublas_side_left = 0, cublas_side_right = 1, cublas_op_n = 0, cublas_op_t = 1, cublas_op_c = 2, &
  cublas_pointer_mode_host = 0, cublas_pointer_mode_device = 1, cublas_default_math = 0, cublas_tensor_op_math = 1, &
  cublas_pedantic_math = 2, cublas_tf32_tensor_op_math = 3
type, bind(c) :: cublasHandle
  integer(8), private :: address
end type
";

const FFT_TYPES: &str = "module cufft
integer, parameter :: cufft_forward = -1, cufft_inverse = 1, cufft_r2c = 42, cufft_c2r = 44, cufft_c2c = 41, &
  cufft_d2z = 106, cufft_z2d = 108, cufft_z2z = 105
enum, bind(c)
  enumerator :: cufft_success, cufft_invalid_plan, cufft_alloc_failed, cufft_invalid_type, cufft_invalid_value, &
    cufft_internal_error, cufft_exec_failed, cufft_setup_failed, cufft_invalid_size, cufft_unaligned_data, &
    cufft_incomplete_parameter_list, cufft_invalid_device, cufft_parse_error, cufft_no_workspace, &
    cufft_not_implemented, cufft_license_error, cufft_not_supported
end enum
";

/// A name, and what declares it.
type Dummy = (&'static str, String);

const INT: &str = "integer, value";
const LONG: &str = "integer(8), value";
const HANDLE: &str = "type(cublasHandle), value";
const DATA: &str = "type(*), dimension(*)";
const STATUS: Option<&str> = Some("integer");

fn dummies(names: &'static str, declaration: &str) -> Vec<Dummy> {
    names.split_whitespace().map(|name| (name, declaration.to_owned())).collect()
}

fn interface(name: &str, symbol: &str, result: Option<&str>, dummies: &[Dummy]) -> String {
    let start = result.map_or("subroutine".to_owned(), |ty| format!("{ty} function"));
    let names: Vec<_> = dummies.iter().map(|&(name, _)| name).collect();
    let declare = |alike: &[Dummy]| {
        format!("{} :: {}\n", alike[0].1, alike.iter().map(|it| it.0).collect::<Vec<_>>().join(", "))
    };
    let mut sorted = dummies.to_vec();
    sorted.sort_by(|a, b| a.1.cmp(&b.1));
    let declarations: String = sorted.chunk_by(|a, b| a.1 == b.1).map(declare).collect();
    format!("{start} {name}({}) bind(c, name='{symbol}')\nimport\n{declarations}end\n", names.join(", "))
}

fn module(start: &str, interfaces: impl Iterator<Item = String>) -> String {
    format!("{start}interface\n{}end interface\nend module\n", interfaces.collect::<String>())
}

fn type_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Number(Precision::S) => "real(4)",
        Kind::Number(Precision::D) => "real(8)",
        Kind::Number(Precision::C) => "complex(4)",
        Kind::Number(Precision::Z) => "complex(8)",
        _ => "integer",
    }
}

fn blas_dummy((name, kind): (&'static str, Kind), has_letters: bool) -> Dummy {
    let declaration = match kind {
        Kind::Choice(_) if has_letters => "character, dimension(*), intent(in)".to_owned(),
        Kind::Integer | Kind::Choice(_) => INT.to_owned(),
        Kind::Long => LONG.to_owned(),
        Kind::Array | Kind::Arrays => DATA.to_owned(),
        _ if name == "result" => type_of(kind).to_owned(),
        _ => format!("{}, intent(in)", type_of(kind)),
    };
    (name, declaration)
}

/// What the two modules share: the handles, and the routines that take one under their C names.
pub(super) fn cublas_types() -> String {
    let handle = |rest| [dummies("handle", HANDLE), rest].concat();
    let wrapped = [
        ("cublasCreate", "_v2", dummies("handle", "type(cublasHandle)")),
        ("cublasDestroy", "_v2", handle(Vec::new())),
        ("cublasSetStream", "_v2", handle(dummies("stream", LONG))),
        ("cublasGetStream", "_v2", handle(dummies("stream", "integer(8)"))),
        ("cublasSetPointerMode", "_v2", handle(dummies("mode", INT))),
        ("cublasGetPointerMode", "_v2", handle(dummies("mode", "integer"))),
        ("cublasSetMathMode", "", handle(dummies("mode", INT))),
    ];
    let wrapped =
        wrapped.map(|(name, suffix, all)| interface(name, &format!("{PREFIX}{name}{suffix}"), STATUS, &all));
    let own = [
        ("cublasGetHandle", Some("type(cublasHandle)"), Vec::new()),
        ("cublasInit", STATUS, Vec::new()),
        ("cublasSetKernelStream", STATUS, dummies("stream", LONG)),
    ];
    let own = own.map(|(name, result, all)| interface(name, &format!("accc_cuda_{name}"), result, &all));
    let routines = BLAS.iter().map(|routine| {
        let all = handle(routine.parameters().map(|it| blas_dummy(it, false)).collect());
        interface(&routine.c_name(), &format!("{PREFIX}{}", routine.c_name()), STATUS, &all)
    });
    module(BLAS_TYPES, wrapped.into_iter().chain(own).chain(routines))
}

/// Gives those routines a second name: with `_v2` if theirs lacks it, and the other way round.
fn use_with_other_names(routines: impl Iterator<Item = &'static Routine>) -> String {
    let rename = |routine: &Routine| {
        let (own, suffix) = (routine.c_name(), if routine.is_standard { "" } else { "_v2" });
        format!("use accc_cublas_types, only: cublas{}{suffix} => {own}, {own}\n", routine.name)
    };
    format!("use accc_cublas_types\n{}", routines.map(rename).collect::<String>())
}

pub(super) fn cublas_v2() -> String {
    format!("module cublas_v2\n{}end module\n", use_with_other_names(BLAS.iter()))
}

pub(super) fn cublas() -> String {
    let classic = |routine: &Routine, prefix| {
        let all: Vec<_> = routine.classic_parameters().map(|it| blas_dummy(it, true)).collect();
        let name = format!("{prefix}{}", routine.name);
        interface(&name, &format!("accc_cuda_{name}"), routine.result().map(type_of), &all)
    };
    let start = format!("module cublas\n{}", use_with_other_names(BLAS.iter().filter(|it| !it.is_standard)));
    module(
        &start,
        BLAS.iter().filter(|it| it.is_standard).flat_map(|it| [classic(it, "cublas"), classic(it, "")]),
    )
}

pub(super) fn cufft() -> String {
    let (plan, size) = (dummies("plan", INT), dummies("worksize", "integer(8), dimension(*)"));
    let many = |kind: u8| {
        let (value, list) =
            (format!("integer({kind}), value"), format!("integer({kind}), dimension(*), intent(in)"));
        let side = |extents, steps| {
            [dummies(extents, &format!("{list}, optional")), dummies(steps, &value)].concat()
        };
        let sides = [side("inembed", "istride idist"), side("onembed", "ostride odist")].concat();
        [dummies("rank", INT), dummies("n", &list), sides, dummies("ffttype", INT), dummies("batch", &value)]
            .concat()
    };
    let mut functions: Vec<(String, Vec<Dummy>)> = Vec::new();
    let mut add = |name: &str, parts: &[&[Dummy]]| functions.push((format!("cufft{name}"), parts.concat()));
    let packed = [("1d", "nx ffttype batch"), ("2d", "nx ny ffttype"), ("3d", "nx ny nz ffttype")];
    for (form, shape) in
        packed.map(|(form, names)| (form, dummies(names, INT))).into_iter().chain([("Many", many(4))])
    {
        add(&format!("Plan{form}"), &[&dummies("plan", "integer"), &shape]);
        add(&format!("MakePlan{form}"), &[&plan, &shape, &size]);
        add(&format!("GetSize{form}"), &[&plan, &shape, &size]);
        add(&format!("Estimate{form}"), &[&shape, &size]);
    }
    add("MakePlanMany64", &[&plan, &many(8), &size]);
    add("GetSizeMany64", &[&plan, &many(8), &size]);
    add("Create", &[&dummies("plan", "integer")]);
    add("Destroy", &[&plan]);
    add("GetSize", &[&plan, &size]);
    add("SetWorkArea", &[&plan, &dummies("workarea", DATA)]);
    add("SetAutoAllocation", &[&plan, &dummies("autoallocate", INT)]);
    add("SetStream", &[&plan, &dummies("stream", LONG)]);
    for ty in ["C2C", "Z2Z", "R2C", "C2R", "D2Z", "Z2D"] {
        let direction = dummies(if matches!(ty, "C2C" | "Z2Z") { "direction" } else { "" }, INT);
        add(&format!("Exec{ty}"), &[&plan, &dummies("idata odata", DATA), &direction]);
    }
    module(
        FFT_TYPES,
        functions.iter().map(|(name, all)| interface(name, &format!("{PREFIX}{name}"), STATUS, all)),
    )
}

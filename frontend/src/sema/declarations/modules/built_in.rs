//! The modules that need no file.

use super::{cuda_libraries, module_scope};
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::context::scopes::Origin;
use crate::sema::context::symbol::ScopeId;
use crate::sema::outline::without_spans;
use crate::sema::procedures::is_built_in;
use crate::source::Span;
use crate::syntax::{self, ast};
use crate::tree::{Effects, Kinds};

/// The text of `openacc_lib.h`.
pub const OPENACC_LIB: &str = include_str!("../../../../../runtime/fortran/openacc_lib.h");

const OMP_ROUTINES: &str = include_str!("../../../../../runtime/fortran/omp_lib.h");
/// The text of `omp_lib.h`. Only the module can give the last routine a body for devices.
pub const OMP_LIB: &str = concat!(
    include_str!("../../../../../runtime/fortran/omp_lib.h"),
    "      logical(4), external :: omp_is_initial_device\n"
);

type Text = fn() -> String;

pub const BUILT_IN: &[(&str, Text)] = &[
    ("iso_fortran_env", || include_str!("../../builtin/iso_fortran_env.f90").into()),
    ("iso_c_binding", || include_str!("../../builtin/iso_c_binding.f90").into()),
    ("ieee_arithmetic", || include_str!("../../builtin/ieee_arithmetic.F90").into()),
    ("ieee_exceptions", || include_str!("../../builtin/ieee_exceptions.F90").into()),
    ("ieee_features", || include_str!("../../builtin/ieee_features.f90").into()),
    ("omp_lib", || ["module omp_lib\n", OMP_ROUTINES, include_str!("../../builtin/omp_lib.f90")].concat()),
    ("omp_lib_kinds", || "module omp_lib_kinds\nuse omp_lib\nend module\n".into()),
    ("openacc", || format!("module openacc\n{OPENACC_LIB}\nend module\n")),
    ("cudafor", || include_str!("../../builtin/cudafor.F90").into()),
    ("nvtx", || include_str!("../../builtin/nvtx.f90").into()),
    ("cufft", cuda_libraries::cufft),
    ("cublas", cuda_libraries::cublas),
    ("cublas_v2", cuda_libraries::cublas_v2),
    ("accc_cublas_types", cuda_libraries::cublas_types),
    ("accc_text", || include_str!("../../builtin/accc_text.f90").into()),
    ("accc_extensions", || include_str!("../../builtin/accc_extensions.F90").into()),
];

pub fn load_built_in(cx: &mut Context, name: &ast::Name) -> Checked<ScopeId> {
    if let Some(&scope) = cx.modules.built_in.get(&name.text) {
        return Ok(scope);
    }
    cx.tree.note_use(name.span);
    let Some((_, text)) = BUILT_IN.iter().find(|&&(known, _)| known == name.text) else {
        return cx.tree.fail(
            Code::Module,
            name.span,
            format!("there is no intrinsic module `{}`", name.text),
        );
    };
    let builtin_includes = vec![
        ("accc_ieee_real.inc", include_str!("../../builtin/ieee_real.inc")),
        ("accc_ieee_pair.inc", include_str!("../../builtin/ieee_pair.inc")),
        ("accc_ieee_logical.inc", include_str!("../../builtin/ieee_logical.inc")),
    ];
    let options = crate::source::Options { builtin_includes, ..Default::default() };
    let parsed = syntax::parse_aside("built-in.F90", &text(), &options);
    let unit = parsed.file.units.first().and_then(without_spans);
    let Some(unit) = unit.filter(|_| parsed.diagnostics.is_empty()) else {
        let faults: Vec<_> = parsed
            .diagnostics
            .iter()
            .map(|it| format!("{}: {}", parsed.sources.location(it.span), it.message))
            .collect();
        return cx.tree.fail(
            Code::Module,
            name.span,
            format!("accc's own module `{}` is faulty: {faults:?}", name.text),
        );
    };
    let scope = module_scope(cx, cx.store.units.alloc(unit), Origin::BuiltIn, Kinds::default())?;
    cx.modules.built_in.insert(name.text.clone(), scope);
    Ok(scope)
}

/// For an MPI library whose own `mpi.mod` is not at hand, or is not gfortran's.
pub fn mpi_declarations(cx: &mut Context, span: Span) -> Checked<ast::Unit> {
    let options =
        crate::source::Options { include_folders: cx.options.module_paths.clone(), ..Default::default() };
    let parsed = syntax::parse_aside("mpi.f90", "module mpi\ninclude 'mpif.h'\nend module", &options);
    match (
        parsed.file.units.first().and_then(without_spans),
        parsed.diagnostics.iter().find(|it| it.is_error()),
    ) {
        (Some(unit), None) => Ok(unit),
        (_, fault) => {
            let cause = fault.map_or("", |fault| &fault.message);
            let error = Diagnostic::error(
                Code::Module,
                span,
                format!("cannot find module `mpi`, nor make it from `mpif.h`: {cause}"),
            );
            Err(cx
                .tree
                .report(error.with_help(
                    "compile with `OMPI_FC=accc mpif90`, or give the folder of `mpi.mod` with -I",
                )))
        }
    }
}

/// What accc's own modules call has no other way to the program's data than its arguments.
pub fn note_effects(cx: &mut Context) {
    for id in cx.tree.procedures.keys() {
        let procedure = &cx.tree[id];
        if is_built_in(cx, id)
            && procedure.body.is_none()
            && (procedure.pure || procedure.link_name == "acc_on_device")
        {
            cx.tree[id].effects = Some(Effects::default());
        }
    }
}

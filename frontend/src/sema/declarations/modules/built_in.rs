//! The modules that need no file.

use std::rc::Rc;

use super::{module_scope, note_use};
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::context::scopes::Origin;
use crate::sema::context::symbol::ScopeId;
use crate::sema::kinds::Kinds;
use crate::sema::module_file;
use crate::source::Span;
use crate::syntax::{self, ast};

/// The text of `openacc_lib.h`.
pub const OPENACC_LIB: &str = include_str!("../../../../../runtime/fortran/openacc_lib.h");

pub const BUILT_IN: &[(&str, &[&str])] = &[
    ("iso_fortran_env", &[include_str!("../../builtin/iso_fortran_env.f90")]),
    ("iso_c_binding", &[include_str!("../../builtin/iso_c_binding.f90")]),
    ("ieee_arithmetic", &[include_str!("../../builtin/ieee_arithmetic.F90")]),
    ("ieee_exceptions", &[include_str!("../../builtin/ieee_exceptions.F90")]),
    ("ieee_features", &[include_str!("../../builtin/ieee_features.f90")]),
    ("omp_lib", &[include_str!("../../builtin/omp_lib.f90")]),
    ("openacc", &["module openacc\n", OPENACC_LIB, "\nend module\n"]),
    ("accc_extensions", &[include_str!("../../builtin/accc_extensions.F90")]),
];

pub fn load_built_in(cx: &mut Context, name: &ast::Name) -> Checked<ScopeId> {
    if let Some(&scope) = cx.modules.built_in.get(&name.text) {
        return Ok(scope);
    }
    note_use(&mut cx.tree, name);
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
    let parsed = syntax::parse_aside("built-in.F90", &text.concat(), &options);
    let unit = parsed.file.units.first().and_then(module_file::without_spans);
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
    let scope = module_scope(cx, cx.units.alloc(unit), Origin::BuiltIn, Kinds::default())?;
    cx.modules.built_in.insert(name.text.clone(), scope);
    Ok(scope)
}

/// An MPI library's own `mpi.mod` is for the compiler that built it, but its `mpif.h` is for any.
pub fn mpi_module(cx: &mut Context, span: Span) -> Checked<Rc<str>> {
    let options =
        crate::source::Options { include_folders: cx.options.module_paths.clone(), ..Default::default() };
    let parsed = syntax::parse_aside("mpi.f90", "module mpi\ninclude 'mpif.h'\nend module", &options);
    match (parsed.file.units.first(), parsed.diagnostics.iter().find(|it| it.is_error())) {
        (Some(unit), None) => Ok(module_file::encode(unit, cx.scopes.at(ScopeId::FILE).kinds).into()),
        (_, fault) => {
            let cause = fault.map_or("", |fault| &fault.message);
            let error =
                Diagnostic::error(Code::Module, span, format!("module `mpi` is made from `mpif.h`: {cause}"));
            Err(cx.tree.report(
                error.with_help("compile with `OMPI_FC=accc mpif90`, or give the folder of `mpif.h` with -I"),
            ))
        }
    }
}

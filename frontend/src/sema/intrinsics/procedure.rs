//! Specific intrinsics as actual arguments, as interfaces and as the targets of pointers.

use super::apply_intrinsic;
use super::names::by_name;
use crate::sema::builder::Builder;
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::context::procedures::blank_procedure;
use crate::sema::procedures::scalar_of;
use crate::source::Span;
use crate::tree::{
    Intent, Intrinsic, IntrinsicClass, Length, Linkage, ProcId, Procedure, Scope, Stmt, StmtKind, Storage,
    Type,
};

/// A function that calls the intrinsic. It is one for the whole file, since pointers are compared with it.
pub fn intrinsic_procedure(cx: &mut Context, name: &str, span: Span) -> Checked<ProcId> {
    if let Some(&known) = cx.procedures.intrinsic_procedures.get(name) {
        return Ok(known);
    }
    let Some((intrinsic, ty)) = specific_intrinsic(&cx.tree, name) else {
        return cx.tree.refuse(span, format!("passing the intrinsic `{name}` as a procedure"));
    };
    let blank = blank_procedure(name, format!("_AI{name}I{}", cx.tree.next_number()), span);
    let id = cx.tree.procedures.push(Procedure { linkage: Linkage::Private, pure: true, ..blank });
    let required = intrinsic.parameters().filter(|it| !it.optional);
    let mut variables: Vec<_> =
        required.map(|it| scalar_of(&mut cx.tree, id, it.keyword, ty, Storage::Dummy)).collect();
    variables.iter().for_each(|&dummy| cx.tree[dummy].intent = Some(Intent::In));
    let values: Vec<_> = variables.iter().map(|&dummy| cx.tree.variable_expr(dummy, span)).collect();
    let value = apply_intrinsic(cx, intrinsic, &values, span)?;
    let ty = cx.tree.ty(value);
    let result = scalar_of(&mut cx.tree, id, "result", ty, Storage::Result);
    let statements =
        vec![Stmt { kind: StmtKind::Assign { target: cx.tree.variable_expr(result, span), value }, span }];
    (cx.tree[id].dummies, cx.tree[id].result) = (variables.clone(), Some(result));
    variables.push(result);
    cx.tree[id].body = Some(Scope { variables, statements });
    cx.procedures.intrinsic_procedures.insert(name.into(), id);
    Ok(id)
}

/// The generic that a specific name stands for, and the type of its arguments.
fn specific_intrinsic(tree: &Builder, name: &str) -> Option<(Intrinsic, Type)> {
    let intrinsic = by_name(name)?;
    let is_numeric = intrinsic.class() == IntrinsicClass::Elemental
        && !matches!(intrinsic, Intrinsic::Max | Intrinsic::Min)
        && intrinsic.parameters().all(|parameter| parameter.types != "C");
    let ty = match name {
        "index" | "len" => Type::Character(1, Length::Assumed),
        "dprod" | "dim" => tree.default_real(),
        _ if !is_numeric => return None,
        "iabs" | "idim" | "isign" | "mod" => tree.default_integer(),
        "dimag" | "dconjg" => Type::Complex(tree.kinds.double()),
        _ if name.starts_with("cd") || name.starts_with('z') => Type::Complex(tree.kinds.double()),
        "aimag" | "conjg" | "cabs" | "ccos" | "cexp" | "clog" | "csin" | "csqrt" => {
            Type::Complex(tree.kinds.real)
        }
        _ if name == "idnint" || name.starts_with('d') => Type::Real(tree.kinds.double()),
        _ => tree.default_real(),
    };
    Some((intrinsic, ty))
}

//! Calls to intrinsic subroutines.

use super::names::by_name;
use super::result::c_address;
use super::reuse::statement_reusing;
use super::{Arguments, apply_intrinsic, intrinsic_arguments};
use crate::diagnostic::Code;
use crate::sema::calls::actual::Actual;
use crate::sema::checked::{Checked, Reported, each};
use crate::sema::context::Context;
use crate::source::Span;
use crate::tree::Intrinsic::*;
use crate::tree::{Returns, Stmt, StmtKind, Value};

pub fn intrinsic_subroutine(
    cx: &mut Context,
    name: &str,
    actuals: &[Actual],
    span: Span,
) -> Checked<StmtKind> {
    let Some(intrinsic) = by_name(name).filter(|intrinsic| intrinsic.returns() == Returns::Nothing) else {
        return cx.tree.fail(Code::TypeMismatch, span, format!("`{name}` is a function, not a subroutine"));
    };
    let arguments = intrinsic_arguments(cx, intrinsic, name, actuals, span)?;
    intrinsic_statement(cx, arguments)
}

fn intrinsic_statement(cx: &mut Context, mut arguments: Arguments) -> Checked<StmtKind> {
    let (given, span) = (arguments.given(), arguments.span);
    match (arguments.intrinsic, &given[..]) {
        (Mvbits, &[from, from_position, length, to, to_position]) => {
            let all = cx.tree.make_constant(Value::Integer(-1), cx.tree.ty(to), span);
            let fields = each(cx, [(from, from_position), (all, to_position)], |cx, (source, position)| {
                let bits = apply_intrinsic(cx, Ibits, &[source, position, length], span)?;
                apply_intrinsic(cx, Shiftl, &[bits, to_position], span)
            })?;
            let value = apply_intrinsic(cx, MergeBits, &[fields[0], to, fields[1]], span)?;
            cx.tree.conform(&[to, value])?;
            if cx.tree.rank(value) > cx.tree.rank(to) {
                return cx.tree.expected(to, "an array");
            }
            let kind = StmtKind::Assign { target: to, value };
            return Ok(statement_reusing(cx, &[length, to, to_position], Stmt { kind, span }));
        }
        (CFPointer | CFProcpointer, &[address, pointer, ..]) => {
            let shape_size = arguments.named("shape").map_or(Some(0), |shape| cx.tree.known_size(shape));
            if !cx.tree.is_pointer(pointer)
                || shape_size.is_some_and(|size| size != i64::from(cx.tree.rank(pointer)))
            {
                return cx.tree.fail(
                    Code::Argument,
                    cx.tree.span(pointer),
                    "`fptr` must be a pointer, with a dimension for each element of `shape`",
                );
            }
            arguments.values[0] = Some(c_address(cx, address)?);
        }
        (MoveAlloc, &[from, to, ..]) => {
            if let Some(odd) = [from, to].into_iter().find(|&it| !cx.tree.is_allocatable(it)) {
                return cx.tree.fail(
                    Code::Argument,
                    cx.tree.span(odd),
                    "`move_alloc` moves between allocatables",
                );
            }
            if cx.tree.rank(from) != cx.tree.rank(to) || !cx.tree.accepts(cx.tree.ty(to), cx.tree.ty(from)) {
                return cx.tree.expected(from, &cx.tree.describe(to));
            }
        }
        (Mvbits, _) => return Err(Reported),
        _ => {}
    }
    Ok(StmtKind::Intrinsic(arguments.intrinsic, arguments.values))
}

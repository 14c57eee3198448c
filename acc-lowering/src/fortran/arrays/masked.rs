//! `where`: each statement reads all that it needs before it stores anything.

use crate::fortran::arrays::array::{array_of, copied, element_model, elemental, has_effects};
use crate::fortran::arrays::assign::{assign_element, assigned_elements, each_pair, initialize_element};
use crate::fortran::arrays::overlap::{conflicts, every_read, is_changed_by, overlaps};
use crate::fortran::calls::argument::may_be_absent;
use crate::fortran::calls::call::{elemental_arguments, procedure_call};
use crate::fortran::checks::association::check_data;
use crate::fortran::checks::shapes::check_mask;
use crate::fortran::values::derived::{Finalize, destroy_later, initialize, needs_destruction};
use crate::fortran::*;

/// The variables that these statements define.
pub fn written(program: &Program, statements: &[Stmt]) -> Vec<ExprId> {
    let mut written = Vec::new();
    walk_statements(statements, &mut |statement| match &statement.kind {
        StmtKind::Assign { target, .. } | StmtKind::PointerAssign { pointer: target, .. } => {
            written.push(*target)
        }
        StmtKind::Call(call) => written
            .extend(call.arguments.first().copied().flatten().filter(|&it| program.designator(it).is_some())),
        _ => {}
    });
    written
}

/// Whether a mask controls this operation, and nothing would notice if it were done twice.
fn is_controlled(program: &Program, part: ExprId) -> bool {
    match &program[part].kind {
        ExprKind::Call(call) => program.interface(call).elemental && program.interface(call).pure,
        ExprKind::Intrinsic(intrinsic, _) => intrinsic.class() == IntrinsicClass::Elemental,
        ExprKind::Array { .. } | ExprKind::Reusing { .. } | ExprKind::Structure(_) => false,
        _ => true,
    }
}

/// Whether these statements call a procedure that may change anything.
fn call_impure(program: &Program, statements: &[Stmt]) -> bool {
    let mut found = false;
    walk_statements(statements, &mut |it| {
        found |= matches!(&it.kind, StmtKind::Call(call) if !program.interface(call).pure)
    });
    program.walk_block_exprs(statements, &mut |it| {
        found |= matches!(&program[it].kind, ExprKind::Call(call) if !program.interface(call).pure);
    });
    found
}

pub fn where_construct<'a>(
    this: &mut Lowering<'a>,
    branches: &'a [Branch],
    otherwise: &'a [Stmt],
    outer: Option<&Array<'a>>,
) -> Lowered<()> {
    let blocks = || branches.iter().map(|branch| &branch.body[..]).chain([otherwise]);
    let targets: Vec<_> = blocks().flat_map(|block| written(this.program, block)).collect();
    let is_impure = !this.frame.on_device && blocks().any(|block| call_impure(this.program, block));
    let mut remaining = outer.cloned();
    for branch in branches {
        let condition = match remaining {
            Some(_) => array_of(this, branch.condition, Wanted::Masked(None))?,
            None => this.array(branch.condition)?,
        };
        if let Some(remaining) = &remaining {
            check_mask(this, branch.condition, &condition, remaining)?;
        }
        let mut chosen = within(remaining.as_ref(), &condition, true);
        let changes = |&target: &ExprId| match targets.len() {
            1 => conflicts(this, target, &condition),
            _ => overlaps(this, target, &condition),
        };
        if is_impure || targets.iter().any(changes) || has_effects(this, branch.condition) {
            chosen = Array::stored(copied(this, &chosen)?);
        }
        masked_statements(this, &branch.body, &chosen)?;
        remaining = Some(within(remaining.as_ref(), &chosen, false));
    }
    remaining.map_or(Ok(()), |remaining| masked_statements(this, otherwise, &remaining))
}

pub fn masked_statements<'a>(
    this: &mut Lowering<'a>,
    statements: &'a [Stmt],
    mask: &Array<'a>,
) -> Lowered<()> {
    statements.iter().try_for_each(|statement| {
        this.locate(statement.span);
        this.scoped(|this| match &statement.kind {
            &StmtKind::Assign { target, value } => masked_assignment(this, target, value, mask),
            StmtKind::Where { branches, otherwise } => where_construct(this, branches, otherwise, Some(mask)),
            StmtKind::Call(call) if let Some(arguments) = elemental_arguments(this, call, Some(mask))? => {
                this.ordered_loops(&mask.extents, &mut |this, at| {
                    let wanted = mask.value(this, at)?;
                    this.when(wanted, |this| {
                        arguments.at(this, at, |this| procedure_call(this, call).map(drop))
                    })
                })
            }
            _ => this.unsupported("this statement in `where`"),
        })
    })
}

/// A scalar operation under a mask is not done unless some element needs it, since it may be `total / count(mask)`.
/// `None` for what is evaluated beforehand: what cannot fail, what the mask does not control, and what `target` changes.
pub fn masked_scalar<'a>(
    this: &mut Lowering<'a>,
    expr: ExprId,
    target: Option<ExprId>,
) -> Lowered<Option<Array<'a>>> {
    let program = this.program;
    let is_controlled = |part| is_controlled(program, part);
    let is_plain = program.constant(expr).is_some()
        || program.whole_variable(expr).is_some() && !may_be_absent(this, expr);
    let ty = program[expr].ty;
    if is_plain || ty.is_polymorphic() || !is_controlled(expr) {
        return Ok(None);
    }
    let reads = every_read(this, expr);
    let changes = target.is_some_and(|target| reads.iter().any(|&read| is_changed_by(this, read, target)));
    if !changes && !program.any_part(expr, |part| !is_controlled(part)) {
        return Ok(Some(Array {
            reads,
            ..Array::computed(ty, Vec::new(), move |this, _| this.evaluate(expr))
        }));
    }
    if program.designator(expr).is_some() {
        return Ok(None);
    }
    let mut array = elemental(this, expr, Wanted::Masked(target))?;
    array.reads.extend(reads.into_iter().filter(|read| read.is_of(expr)));
    Ok(Some(array))
}

/// `a(k/j)`, whose vector subscript is computed only for the elements that are needed.
pub fn masked_gather<'a>(
    this: &mut Lowering<'a>,
    expr: ExprId,
    designator: &'a Designator,
    wanted: Wanted,
) -> Lowered<Option<Array<'a>>> {
    let (program, mut vector) = (this.program, None);
    designator.for_each_expr(&mut |subscript| {
        vector = vector.or(Some(subscript).filter(|&it| program[it].rank > 0))
    });
    let is_computed = |&it: &ExprId| program.designator(it).is_none() && program.constant(it).is_none();
    let Some(vector) = vector.filter(is_computed) else { return Ok(None) };
    // The other subscripts are evaluated for each element.
    let mut repeatable = true;
    designator.for_each_expr(&mut |it| {
        repeatable &= it == vector || !program.any_part(it, |part| !is_controlled(program, part))
    });
    if program[expr].rank != 1 || program[expr].ty.is_polymorphic() || !repeatable {
        return Ok(None);
    }
    let indices = array_of(this, vector, wanted)?;
    let array = Array::computed(program[expr].ty, indices.extents.clone(), move |this, at| {
        let index = indices.element(this, at)?;
        let only = this.in_memory(index, indices.ty).with_extents(this.b, &[this.b.i64(1)]);
        let one = this.with_overrides(vec![(vector, Datum::Place(only))], |this| {
            this.designated_elements(designator)
        })?;
        one.element(this, &[this.b.i64(0)])
    });
    Ok(Some(Array { reads: every_read(this, expr), ..array }))
}

/// Like [`copied`], of just the elements that `mask` selects. `like` gives their length and dynamic type.
pub fn copied_under<'a>(
    this: &mut Lowering<'a>,
    source: &Array<'a>,
    like: &Array<'a>,
    mask: &Array<'a>,
) -> Lowered<Array<'a>> {
    let model = element_model(this, like)?;
    let copy = this.temporary_like(&model, &mask.extents)?;
    if needs_destruction(this, copy.ty) {
        initialize(this, &copy)?;
        destroy_later(this, &copy, Finalize::No);
    }
    let copy = Array::stored(copy);
    each_pair(this, &copy, source, Some(mask), initialize_element)?;
    Ok(copy)
}

fn masked_assignment<'a>(
    this: &mut Lowering<'a>,
    target: ExprId,
    value: ExprId,
    mask: &Array<'a>,
) -> Lowered<()> {
    let mut source = array_of(this, value, Wanted::Masked(Some(target)))?;
    let elements = assigned_elements(this, target)?;
    elements.stored.iter().try_for_each(|place| check_data(this, target, place))?;
    check_mask(this, target, &elements, mask)?;
    check_mask(this, value, &source, mask)?;
    if conflicts(this, target, &source) {
        // Learning a string's length from the source may compute an element that is masked out.
        let is_string = matches!(source.ty, Type::Character(..));
        source = copied_under(this, &source, if is_string { &elements } else { &source }, mask)?;
    }
    each_pair(this, &elements, &source, Some(mask), assign_element)
}

/// Where `outer` holds and `mask` is as `wanted`. Elsewhere `mask` is not evaluated.
pub fn within<'a>(outer: Option<&Array<'a>>, mask: &Array<'a>, wanted: bool) -> Array<'a> {
    let (outer, mask) = (outer.cloned(), mask.clone());
    Array::computed(Type::Logical(1), mask.extents.clone(), move |this, at| {
        let inside = outer.as_ref().map_or(Ok(this.b.bool(true)), |outer| outer.value(this, at))?;
        let test = |this: &mut Lowering<'a>| {
            mask.value(this, at).map(|holds| if wanted { holds } else { this.b.not(holds) })
        };
        this.value_if(inside, test, this.b.bool(false)).map(Datum::Value)
    })
}

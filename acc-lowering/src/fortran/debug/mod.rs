//! For a debugger: the scope that code stands in, and a note wherever a name comes to mean other storage.

mod held;
mod types;
mod unit;

pub use unit::Description;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use accc_ir::debug::{Contents, Id, ScopeKind};
use accc_ir::{Kind, Op, debug};

use crate::Detail;
use crate::fortran::values::global::global_address;
use crate::fortran::*;
use held::{Component, Found};

/// The scope that variables go in, if they are wanted.
fn open_scope(this: &Lowering) -> Option<Id> {
    this.frame.scope.filter(|_| this.options.debug > Some(Detail::Lines))
}

fn is_named(this: &Lowering, id: VarId) -> bool {
    this.program.names.variables.contains(&id)
}

fn enter(this: &mut Lowering, scope: Option<Id>) {
    this.frame.scope = scope;
    this.b = this.b.located(this.b.location().in_scope(scope));
}

pub fn begin_procedure(this: &mut Lowering, id: ProcId) {
    let scope = this.description.as_mut().and_then(|it| it.procedure(id));
    enter(this, scope);
    this.b.block().parent().inspect(|function| function.set_location(this.b.location()));
}

/// What follows belongs to the `end` statement.
pub fn end_procedure(this: &mut Lowering, id: ProcId) {
    if let Some(names) = this.program.names.procedures.get(&id).filter(|it| !it.end.is_nowhere()) {
        this.b = this.b.located(this.location(names.end));
    }
}

fn new_scope(this: &mut Lowering) -> Option<Id> {
    let parent = open_scope(this)?.index;
    Some(this.description.as_mut()?.add_scope(this.span, ScopeKind::Block { parent }))
}

/// Runs `body` in the scope of a compute region.
pub fn region<'a, T>(
    this: &mut Lowering<'a>,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<T>,
) -> Lowered<T> {
    let (kind, span) = (open_scope(this).map(|it| ScopeKind::Region { parent: it.index }), this.span);
    let scope =
        this.description.as_mut().zip(kind).map(|(description, kind)| description.add_scope(span, kind));
    within(this, scope, body)
}

fn within<'a, T>(
    this: &mut Lowering<'a>,
    scope: Option<Id>,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<T>,
) -> Lowered<T> {
    let outer = this.frame.scope;
    enter(this, scope.or(outer));
    let result = body(this);
    enter(this, outer);
    result
}

/// Runs `body` in a scope of its own.
pub fn block<'a, T>(
    this: &mut Lowering<'a>,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<T>,
) -> Lowered<T> {
    let scope = new_scope(this);
    within(this, scope, body)
}

/// Runs `body` in a scope where these variables, which have just been bound, hide their former selves. Those that are
/// `partly` bound anew cannot be shown.
pub fn rebound<'a, T>(
    this: &mut Lowering<'a>,
    (wholly, partly): (&[VarId], &[VarId]),
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<T>,
) -> Lowered<T> {
    let scope = if wholly.is_empty() && partly.is_empty() { None } else { new_scope(this) };
    if let Some(scope) = scope {
        let in_parts = records_in_parts(this, wholly);
        let all: BTreeSet<VarId> = wholly.iter().chain(partly).chain(in_parts.keys()).copied().collect();
        for id in all {
            let (program, parts) = (this.program, in_parts.get(&id));
            match parts {
                None if !partly.contains(&id) => add_binding(this, scope, id),
                Some(parts) if !parts.is_empty() && this.options.debug == Some(Detail::Everything) => {
                    add(this, scope, id, |types| {
                        Found::of_components(types, program, &program[id].name, parts)
                    })
                }
                _ => add(this, scope, id, |types| Found::nowhere(types, program, &program[id])),
            }
        }
    }
    within(this, scope, body)
}

/// A compute region has variables of its own for some components. It may lack the record that they belong to, and a
/// private copy is not in that record, so the debugger is given one that has just those components.
fn records_in_parts<'a>(this: &Lowering<'a>, rebound: &[VarId]) -> BTreeMap<VarId, Vec<Component<'a>>> {
    let program = this.program;
    let designator =
        |id: &VarId| program.designator(*this.frame.selectors.get(id).filter(|_| !is_named(this, *id))?);
    let mut records = BTreeMap::new();
    for (id, base) in rebound.iter().filter_map(|id| Some((id, designator(id)?.base))) {
        if !rebound.contains(&base)
            || matches!(&this.frame.bindings[id], Binding::Data(it) if is_private(it.address))
        {
            records.insert(base, Vec::new());
        }
    }
    for (id, binding) in this.frame.bindings.iter().filter(|_| !rebound.is_empty()) {
        let (Some(Designator { base, steps }), Binding::Data(place)) = (designator(id), binding) else {
            continue;
        };
        let is_parent =
            |step: &&Step| matches!(**step, Step::Component { of, index: 0 } if program[of].parent.is_some());
        let name = |step: &Step| match *step {
            Step::Component { of, index } => Some(program[of].components[index].name.as_str()),
            _ => None,
        };
        let path: Option<Vec<_>> = steps.iter().filter(|it| !is_parent(it)).map(name).collect();
        if let Some((parts, path)) = records.get_mut(base).zip(path.filter(|it| !it.is_empty())) {
            parts.push(Component { path, variable: &program[*id], place: place.clone() });
        }
    }
    records.values_mut().for_each(|parts| parts.sort_by(|a, b| a.path.cmp(&b.path)));
    records
}

fn is_private(address: Value) -> bool {
    address.definition().is_some_and(|op| match op.name() {
        "acc.private" | "acc.firstprivate" | "acc.reduction" => true,
        _ => op.is(Kind::GEP) && is_private(op.operand(0)),
    })
}

fn add(this: &mut Lowering, scope: Id, id: VarId, find: impl FnOnce(&mut types::Types) -> Found) {
    let (program, variable) = (this.program, &this.program[id]);
    let Some(description) = this.description.as_mut().filter(|_| program.names.variables.contains(&id))
    else {
        return;
    };
    let (Found { ty, held, operands }, position) =
        (find(&mut description.types), description.position(variable.span));
    let is_outermost = matches!(description.unit.scopes[scope.index].kind, ScopeKind::Procedure(_));
    let dummies = this.frame.procedure.filter(|_| is_outermost).map_or(&[][..], |it| &program[it].dummies);
    let argument = dummies.iter().position(|&it| it == id).map(|it| it + 1);
    let (name, all) = (variable.name.clone(), &mut description.unit.variables);
    all.push(debug::Variable { name, position, scope: scope.index, ty, argument, held });
    if !operands.is_empty() {
        this.b.note(Id { index: all.len() - 1, ..scope }, &operands);
    }
}

fn add_binding(this: &mut Lowering, scope: Id, id: VarId) {
    let (program, binding, detail) =
        (this.program, this.frame.bindings.get(&id).cloned(), this.options.debug);
    add(this, scope, id, |types| match binding.zip(detail) {
        Some((binding, detail)) => Found::of(types, program, &program[id], &binding, detail),
        None => Found::nowhere(types, program, &program[id]),
    });
}

/// Describes a variable of the current scope, once it is bound. Those with a fixed address are known already.
pub fn declare(this: &mut Lowering, id: VarId) {
    if let Some(scope) = open_scope(this).filter(|_| unit::global(this.program, id).is_none()) {
        add_binding(this, scope, id);
    }
}

/// Like [`declare`], for a dummy whose caller has passed this descriptor.
pub fn declare_described(this: &mut Lowering, id: VarId, descriptor: Value) {
    let (program, scope) = (this.program, open_scope(this));
    let description = this.description.as_mut().filter(|it| it.detail == Detail::Variables);
    match description
        .and_then(|it| Found::passed(&mut it.types, program, &program[id], descriptor))
        .zip(scope)
    {
        Some((found, scope)) => add(this, scope, id, |_| found),
        None => declare(this, id),
    }
}

/// Describes a variable with a fixed address, for the current scope alone.
pub fn declare_static(this: &mut Lowering, id: VarId) {
    let program = this.program;
    let Some(scope) = open_scope(this).filter(|_| unit::global(program, id).is_some()) else { return };
    let address = (this.options.debug == Some(Detail::Everything)).then(|| global_address(this, id));
    add(this, scope, id, |types| match address {
        Some(address) => Found::at(types.entity(program, &program[id]), address),
        None => Found::nowhere(types, program, &program[id]),
    });
}

/// A device has its own copies of the static variables that `statements` use. They have been lowered into `code`, which
/// is a routine or a compute region.
pub fn declare_device_statics(this: &mut Lowering, code: Op, statements: &[Stmt]) {
    if open_scope(this).is_none() {
        return;
    }
    let (program, mut used) = (this.program, BTreeSet::new());
    program.walk_block_exprs(statements, &mut |it| used.extend(program.designator(it).map(|it| it.base)));
    let symbols: HashSet<_> =
        code.find_all(Kind::ADDRESSOF).iter().filter_map(|it| it.text("global_name")).collect();
    used.retain(|&id| {
        !this.frame.bindings.contains_key(&id)
            && matches!(unit::global(program, id), Some(Contents::Global { symbol, .. }) if symbols.contains(&*symbol))
    });
    let start = Builder::at_start(code.body(), code.location());
    let end = std::mem::replace(&mut this.b, start);
    used.into_iter().for_each(|id| declare_static(this, id));
    this.b = end;
}

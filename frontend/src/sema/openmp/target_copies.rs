//! The private copies of the constructs in a `target` region, where OpenACC's clauses would mean something else.

use super::target::scope;
use super::target_teams::constructs;
use super::{accesses, variables};
use crate::acc::reference;
use crate::analysis::{Accesses, holds_allocatables};
use crate::diagnostic::{Code, Diagnostic};
use crate::omp::References;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::directives::value::word;
use crate::source::Span;
use crate::syntax::ast::omp::{ClauseKind, Directive, Part};
use crate::tree::acc::*;
use crate::tree::*;

pub fn listed(cx: &mut Context, directive: &Directive, kind: ClauseKind) -> Checked<Vec<(VarId, Span)>> {
    Ok(each(cx, directive.all(kind), |cx, it| variables(cx, &it.arguments))?.concat())
}

/// Those that no clause of a `teams` or `parallel` names.
#[derive(Default)]
pub struct Implied {
    pub private: Vec<Object>,
    pub firstprivate: Vec<Object>,
}

/// By `default`, and for the indices of sequential loops. `holder` is the directive's innermost construct, with its body.
pub fn implied(cx: &mut Context, directive: &Directive, holder: &mut Construct) -> Checked<Implied> {
    use ClauseKind::*;
    let mut implied = Implied::default();
    if !directive.parts.has_any(&[Part::Teams, Part::Parallel]) {
        return Ok(implied);
    }
    let named = each(cx, [Shared, Private, Firstprivate, Lastprivate], |cx, it| listed(cx, directive, it))?;
    let mut decided: Vec<_> = named.concat().into_iter().map(|it| it.0).chain(holder.indices()).collect();
    decided.extend(holder.clauses.privatised().filter_map(|it| Some(cx.tree.designator(it.expr)?.base)));
    let (References { variables, indices }, used) =
        (References::of(&cx.tree, holder.iteration()), accesses(&cx.tree, holder.iteration()));
    let mut governed = Vec::new();
    constructs(&mut holder.body, &mut |it| governed.extend(it.indices()));
    let default = directive.all(Default).find_map(|it| word(&it.arguments[0]));
    for &(variable, at) in indices.iter().chain(&variables) {
        if decided.contains(&variable) || governed.contains(&variable) || used.of(variable).next().is_none() {
            continue;
        }
        decided.push(variable);
        let is_index = indices.iter().any(|it| it.0 == variable);
        let object = Object { expr: reference(&mut cx.tree, variable, at), implicit: false };
        match default {
            // A parallel loop finds these by itself.
            _ if is_index && directive.parts.governs_loop() => {}
            _ if is_index => implied.private.push(object),
            Some("private") => implied.private.push(object),
            Some("firstprivate") => implied.firstprivate.push(object),
            Some("none") => {
                let name = &cx.tree[variable].name;
                let message =
                    format!("`{name}` is in no data-sharing clause, which `default(none)` requires");
                cx.tree.report(Diagnostic::warning(Code::Clause, at, message));
            }
            _ => {}
        }
    }
    Ok(implied)
}

/// Whether code with these accesses could tell a `firstprivate` copy from the original. Of a pointer, only the association is copied.
pub fn is_changed(program: &Program, accesses: &Accesses, object: &Object) -> bool {
    program.designator(object.expr).is_some_and(|it| {
        accesses
            .of(it.base)
            .any(|use_| if program[it.base].pointer { use_.reassociates(program) } else { use_.changes() })
    })
}

/// Whether it has allocatable components. Only the region's own `firstprivate` brings those along.
pub fn is_deep(program: &Program, object: &Object) -> bool {
    program
        .whole_variable(object.expr)
        .is_some_and(|it| !program[it].pointer && holds_allocatables(program, program[it].ty))
}

/// Gives each team copies that start from the device's values. Those of the region itself start from the host's.
pub fn copy_for_teams(cx: &mut Context, region: &mut Construct, mut objects: Vec<Object>, span: Span) {
    let used = accesses(&cx.tree, &region.body);
    let named: Vec<_> = region.clauses.privatised().map(|it| cx.tree.whole_variable(it.expr)).collect();
    let is_from_host =
        |it: &mut Object| is_deep(&cx.tree, it) && !named.contains(&cx.tree.whole_variable(it.expr));
    region.clauses.firstprivate.extend(objects.extract_if(.., is_from_host));
    objects.retain(|it| is_changed(&cx.tree, &used, it));
    if !objects.is_empty() {
        let clauses = Clauses { firstprivate: objects, ..Clauses::default() };
        region.body = vec![scope(clauses, std::mem::take(&mut region.body)).at(span)];
    }
}

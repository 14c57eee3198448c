//! Warnings for code that is right but slow. They read the tree as the analysis left it.

use std::collections::HashSet;

use super::Analysis;
use super::structure::{as_loop, constructs};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::acc::*;
use crate::tree::*;

/// What the whole file does to keep variables on the device.
#[derive(Default)]
pub(super) struct Residents {
    named: HashSet<VarId>,
    /// Some data outlives a construct, so a procedure may leave its argument on the device.
    lasting: bool,
}

impl Analysis<'_> {
    pub(super) fn residents(&self) -> Residents {
        let mut residents = Residents::default();
        for procedure in self.program.procedures.values() {
            residents.lasting |= procedure.link_name.starts_with("acc_");
            for construct in procedure.body.iter().flat_map(|scope| constructs(&scope.statements)) {
                residents.lasting |= matches!(construct.kind, Kind::EnterData);
                let objects = construct.plan.data.iter().map(|mapping| &mapping.object);
                let written = objects.filter(|_| !matches!(construct.kind, Kind::Compute(_)));
                residents.named.extend(written.filter_map(|object| self.base(object)));
            }
        }
        residents
    }

    pub(super) fn waste(&self, id: ProcId, residents: &Residents) -> Vec<Diagnostic> {
        let Some(Scope { statements, .. }) = &self.program[id].body else { return Vec::new() };
        let mut found = Vec::new();
        self.strides(statements, &mut Vec::new(), &mut found);
        let mut told = HashSet::new();
        walk_statements(statements, &mut |statement| {
            if self.repeats(statement) {
                self.repeated_copies(statement, (id, statements), residents, &mut told, &mut found);
            }
        });
        found
    }

    fn repeats(&self, statement: &Stmt) -> bool {
        let StmtKind::Do(Do { control, .. }) = &statement.kind else {
            return matches!(statement.kind, StmtKind::While { .. });
        };
        let [start, end] = [control.start, control.end].map(|bound| self.program.integer(bound));
        start.is_none() || start != end
    }

    /// Arrays that cross the bus on every pass of a loop in which the host never looks at them.
    fn repeated_copies(
        &self,
        host_loop: &Stmt,
        (id, procedure): (ProcId, &Block),
        residents: &Residents,
        told: &mut HashSet<(Span, VarId)>,
        found: &mut Vec<Diagnostic>,
    ) {
        let (mut regions, mut on_host) = (Vec::new(), Vec::new());
        split_by_place(host_loop, &mut regions, &mut on_host);
        if regions.is_empty() {
            return;
        }
        let accesses = on_host.iter().flat_map(|statement| self.survey().own_accesses(statement).list);
        let touched: HashSet<_> =
            accesses.filter(|it| it.mode != Mode::Inquire).map(|it| it.variable).collect();
        let lasting = |call: &Call| residents.lasting || self.program.definition(call).is_none();
        let calls = self.program.block_calls(procedure).into_iter().filter(|(call, _)| lasting(call));
        let arguments = calls.flat_map(|(call, _)| call.arguments.iter().flatten());
        let passed: HashSet<_> =
            arguments.filter_map(|&it| Some(self.program.designator(it)?.base)).collect();
        // Each array with its first region, and whether it is certain not to be on the device already.
        let mut copies: Vec<(VarId, Span, bool)> = Vec::new();
        for (region, span) in regions {
            let copied =
                |it: &&Mapping| it.object.implicit && matches!(it.action, Action::Copy | Action::Copyin);
            for array in region.plan.data.iter().filter(copied).filter_map(|it| self.base(&it.object)) {
                let variable = &self.program[array];
                let stays = residents.named.contains(&array) || variable.declare.is_some();
                let own = variable.owner == Some(id)
                    && matches!(variable.storage, Storage::Local | Storage::Static { .. })
                    && !(variable.pointer || variable.target || passed.contains(&array));
                let outlives =
                    variable.storage != Storage::Associate && !host_loop_declares(host_loop, array);
                if variable.rank() > 0
                    && outlives
                    && !stays
                    && !touched.contains(&array)
                    && told.insert((span, array))
                    && copies.iter().all(|copy| copy.0 != array)
                {
                    copies.push((array, span, own));
                }
            }
        }
        for certain in [true, false] {
            let chosen: Vec<_> = copies.iter().filter(|copy| copy.2 == certain).collect();
            let Some(&&(_, region, _)) = chosen.first() else { continue };
            let names: Vec<_> = chosen.iter().map(|copy| self.program[copy.0].name.as_str()).collect();
            let (names, verb) = (names.join(", "), if names.len() == 1 { "is" } else { "are" });
            let message = format!("`{names}` {verb} copied again on every pass of the enclosing loop");
            found.push(match certain {
                true => Diagnostic::warning(Code::RepeatedCopy, region, message)
                    .with_label(host_loop.span, "the host does not use the data in this loop")
                    .with_help(format!("put `!$acc data copy({names})` around the loop")),
                false => Diagnostic::remark(region, format!("{message}, unless already on the device")),
            });
        }
    }

    /// Lanes that jump through memory, although another parallel loop of the nest walks it in order.
    fn strides(&self, block: &Block, indices: &mut Vec<(VarId, Span)>, found: &mut Vec<Diagnostic>) {
        for statement in block {
            let outer = indices.len();
            if let Some(construct) = as_loop(statement).filter(|it| !it.plan.levels.is_empty()) {
                indices.extend(construct.indices().into_iter().map(|index| (index, statement.span)));
                if construct.plan.levels.vector && construct.plan.tile.is_empty() {
                    found.extend(self.stride(construct, statement.span, indices));
                }
            }
            statement.kind.blocks().into_iter().for_each(|inner| self.strides(inner, indices, found));
            indices.truncate(outer);
        }
    }

    fn stride(&self, construct: &Construct, span: Span, indices: &[(VarId, Span)]) -> Option<Diagnostic> {
        let (&(lanes, _), outer) = indices.split_last()?;
        // The lanes of a reduction have no other loop to move to.
        if construct.plan.automatic || (construct.plan.depth == 1 && !construct.plan.reductions.is_empty()) {
            return None;
        }
        let mut accesses = self.survey().iteration_accesses(construct);
        if self.unit_strides(&accesses, lanes) >= 0 {
            return None;
        }
        let &(better, _) = outer.iter().find(|&&(index, _)| self.unit_strides(&accesses, index) > 0)?;
        let example = std::mem::take(&mut accesses.list).into_iter().find(|access| {
            accesses.list = vec![access.clone()];
            self.unit_strides(&accesses, lanes) < 0
        })?;
        let note = match construct.indices().contains(&better) {
            true => "; accc exchanges collapsed loops where it can, but other compilers do not",
            false => "",
        };
        let [lanes, better] = [lanes, better].map(|index| &self.program[index].name);
        let message =
            format!("the vector lanes run over `{lanes}`, but memory is contiguous along `{better}`");
        let warning = Diagnostic::warning(Code::VectorStride, span, message)
            .with_label(example.span, "neighbouring lanes are far apart here");
        Some(warning.with_help(format!("make the loop over `{better}` the innermost one{note}")))
    }
}

/// Sorts a statement and all that it holds into compute regions and statements of the host.
fn split_by_place<'a>(
    statement: &'a Stmt,
    regions: &mut Vec<(&'a Construct, Span)>,
    host: &mut Vec<&'a Stmt>,
) {
    match &statement.kind {
        StmtKind::Acc(region) if matches!(region.kind, Kind::Compute(_)) => {
            regions.push((region, statement.span))
        }
        other => {
            host.push(statement);
            other.blocks().into_iter().flatten().for_each(|inner| split_by_place(inner, regions, host));
        }
    }
}

fn host_loop_declares(host_loop: &Stmt, variable: VarId) -> bool {
    let mut found = false;
    walk_statements(std::slice::from_ref(host_loop), &mut |statement| {
        found |= matches!(&statement.kind, StmtKind::Block(scope) if scope.variables.contains(&variable));
    });
    found
}

//! OpenACC directives: clauses are checked against one table, then resolved.

mod atomic;
mod clause;
mod declarative;
mod table;

pub use table::clauses_of;

use super::{Checked, Reported, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{self, ClauseKind, DirectiveKind};
use crate::tree::acc::{Action, Clauses, Compute, Construct, DeviceType, Kind};
use crate::tree::{Block, Scope, StmtKind};

impl Sema<'_> {
    pub(super) fn executable_directive(
        &mut self,
        directive: &ast::Directive,
        body: Option<&[ast::Statement]>,
    ) -> Checked<StmtKind> {
        let legal = self.check_clauses(directive);
        let parts = table::parts(directive.kind);
        let constructs: Vec<_> = parts.iter().map(|&part| self.part(directive, part)).collect();
        let lost = self.lost_statements;
        let mut body = body.map(|body| self.block(body)).unwrap_or_default();
        legal?;
        let constructs = constructs.into_iter().collect::<Checked<Vec<_>>>()?;
        if self.lost_statements > lost && directive.kind != DirectiveKind::Data {
            return Err(Reported);
        }
        // Labels on the loop or on its end stay outside the construct.
        let (mut before, mut after) = (Block::new(), Block::new());
        if parts.contains(&DirectiveKind::Loop) {
            let position = body.iter().position(|it| !matches!(it.kind, StmtKind::Label(_))).unwrap_or(0);
            after = body.split_off((position + 1).min(body.len()));
            before.extend(body.drain(..position));
        }
        for mut construct in constructs.into_iter().rev() {
            construct.body = body;
            match construct.kind {
                Kind::Atomic(_) => construct.kind = Kind::Atomic(self.atomic(directive, &construct.body)?),
                Kind::Loop => self.check_nest(directive, &construct)?,
                _ => {}
            }
            body = vec![construct.at(directive.span)];
        }
        if before.is_empty() && after.is_empty() {
            return Ok(body.remove(0).kind);
        }
        Ok(StmtKind::Block(Scope { variables: Vec::new(), statements: [before, body, after].concat() }))
    }

    fn check_clauses(&mut self, directive: &ast::Directive) -> Checked<()> {
        if directive.kind == DirectiveKind::Data && directive.clauses.is_empty() {
            let message = "this `data` construct has no clause, so it does nothing";
            self.report(Diagnostic::warning(Code::Clause, directive.span, message));
        }
        table::check(directive).into_iter().map(|error| Err(self.report(error))).last().unwrap_or(Ok(()))
    }

    fn clause_error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::error(Code::Clause, span, message))
    }

    /// One of the constructs that a directive stands for, without its body.
    fn part(&mut self, directive: &ast::Directive, part: DirectiveKind) -> Checked<Construct> {
        let kind = match part {
            DirectiveKind::Parallel | DirectiveKind::ParallelLoop => Kind::Compute(Compute::Parallel),
            DirectiveKind::Serial | DirectiveKind::SerialLoop => Kind::Compute(Compute::Serial),
            DirectiveKind::Kernels | DirectiveKind::KernelsLoop => Kind::Compute(Compute::Kernels),
            DirectiveKind::Loop => Kind::Loop,
            DirectiveKind::Data => Kind::Data,
            DirectiveKind::HostData => Kind::HostData,
            DirectiveKind::Atomic => Kind::Atomic(Vec::new()),
            DirectiveKind::EnterData => Kind::EnterData,
            DirectiveKind::ExitData => Kind::ExitData,
            DirectiveKind::Update => Kind::Update,
            DirectiveKind::Wait => Kind::Wait,
            DirectiveKind::Cache => Kind::Cache,
            DirectiveKind::Init => Kind::Init,
            DirectiveKind::Shutdown => Kind::Shutdown,
            DirectiveKind::Set => Kind::Set,
            DirectiveKind::Declare | DirectiveKind::Routine => {
                let message = format!("`{part}` belongs among the declarations");
                return Err(self.report(Diagnostic::error(Code::Misplaced, directive.span, message)));
            }
        };
        let mut construct = Construct::new(kind, Clauses { depth: 1, ..Clauses::default() }, Block::new());
        match part {
            DirectiveKind::Wait => self.wait(&directive.arguments, &mut construct.clauses)?,
            DirectiveKind::Cache => {
                self.mappings(Action::Cache, &directive.arguments, &mut construct.clauses)?
            }
            _ => {}
        }
        let selects = table::selects_clauses(directive.kind);
        let mut groups =
            directive.clauses.chunk_by(|_, next| !(selects && next.kind == ClauseKind::DeviceType));
        let general = match directive.clauses.first() {
            Some(first) if selects && first.kind == ClauseKind::DeviceType => &[],
            _ => groups.next().unwrap_or_default(),
        };
        let owned = |clause: &&ast::Clause| table::owner(directive.kind, clause.kind) == Some(part);
        self.clauses(part, general.iter().filter(owned), &mut construct.clauses)?;
        let general = construct.clauses.clone();
        for group in groups {
            let mut specific = general.clone();
            clause::forget_overridden(&mut specific, &group[1..]);
            self.clauses(part, group[1..].iter().filter(owned), &mut specific)?;
            for device in self.device_types(&group[0])? {
                match device {
                    DeviceType::Any | DeviceType::Default => construct.clauses = specific.clone(),
                    _ => construct.by_device.push((device, specific.clone())),
                }
            }
        }
        if matches!(construct.kind, Kind::Set) && construct.clauses.device_types.len() > 1 {
            return Err(self.clause_error(directive.span, "`set` takes one device type"));
        }
        Ok(construct)
    }

    /// Checks that a `loop` has as many counted loops as it collapses or tiles.
    fn check_nest(&mut self, directive: &ast::Directive, construct: &Construct) -> Checked<()> {
        let variants = construct.by_device.iter().map(|(_, clauses)| clauses).chain([&construct.clauses]);
        for clauses in variants {
            let (found, obstacle) = count_loops(&construct.body, clauses.force);
            if found >= clauses.depth || (found == 0 && clauses.depth == 1 && clauses.levels.is_empty()) {
                continue;
            }
            let cause = directive
                .clauses
                .iter()
                .find(|it| matches!(it.kind, ClauseKind::Collapse | ClauseKind::Tile));
            let error = match cause {
                Some(clause) => {
                    let (name, depth) = (clause.kind, clauses.depth);
                    let there = if found == 1 { "is only 1".into() } else { format!("are only {found}") };
                    let message = format!("`{name}` needs {depth} tightly nested loops, but there {there}");
                    Diagnostic::error(Code::Nesting, clause.span, message)
                }
                None => {
                    Diagnostic::error(Code::Nesting, directive.span, "a parallel loop needs a trip count")
                }
            };
            return Err(self.report(match obstacle {
                Some(span) => error.with_label(span, "this is not a counted `do` loop"),
                None => error,
            }));
        }
        Ok(())
    }
}

/// How many counted loops are nested here, and the statement that ends the nest.
fn count_loops(block: &Block, force: bool) -> (usize, Option<Span>) {
    let is_loop = |kind: &StmtKind| matches!(kind, StmtKind::Do(_) | StmtKind::DoConcurrent(_));
    let mut loops = block.iter().filter(|statement| is_loop(&statement.kind));
    let other = block.iter().find(|statement| !is_loop(&statement.kind)).map(|statement| statement.span);
    let (count, body) = match (loops.next().map(|statement| &statement.kind), loops.next()) {
        _ if other.is_some() && !force => return (0, other),
        (Some(StmtKind::Do(inner)), None) => (1, &inner.body),
        (Some(StmtKind::DoConcurrent(inner)), None) => (inner.header.controls.len(), &inner.body),
        _ => return (0, other),
    };
    let (more, obstacle) = count_loops(body, force);
    (count + more, obstacle)
}

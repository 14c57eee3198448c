//! A jump out of a data region goes to the region's end, and on from there.

use super::Analysis;
use super::structure::{Targets, reference};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::tree::acc::Kind;
use crate::tree::*;

const WAY: Type = Type::Integer(4);

/// One jump out of a region, and the label inside it that takes its place.
struct Exit {
    jump: Stmt,
    inside: Label,
}

/// The jumps that a block has put off.
pub(super) struct Onward {
    /// It notes which of them was taken.
    way: VarId,
    branches: Vec<Branch>,
    span: Span,
}

impl Onward {
    pub fn after(self, mut statements: Block) -> Stmt {
        let Onward { way, branches, span } = self;
        statements.push(Stmt { kind: StmtKind::If { branches, otherwise: Block::new() }, span });
        Stmt { kind: StmtKind::Block(Scope { variables: vec![way], statements }), span }
    }
}

impl Analysis<'_> {
    /// Inner regions go first, since their jumps may leave the outer ones too.
    pub(super) fn end_regions_at_jumps(&mut self, block: &mut Block) {
        for statement in block {
            statement.kind.blocks_mut().into_iter().for_each(|inner| self.end_regions_at_jumps(inner));
            let StmtKind::Acc(construct) = &mut statement.kind else { continue };
            let name = match construct.kind {
                Kind::Data => "data",
                Kind::HostData => "host_data",
                _ => continue,
            };
            let Some(onward) = self.jump_at_end(&mut construct.body, statement.span) else { continue };
            self.diagnostics.extend(onward.branches.iter().map(|branch| {
                Diagnostic::nonstandard(branch.body[0].span, format!("a jump out of `{name}`"))
                    .with_label(statement.span, "accc ends this construct first")
            }));
            *statement = onward.after(vec![statement.clone()]);
        }
    }

    /// The compiler's other labels count upwards.
    fn new_label(&mut self) -> Label {
        self.current.labels += 1;
        Label(u32::MAX - self.current.labels)
    }

    /// Nothing may leave a compute construct, so its jumps stay to be reported.
    fn redirect(&mut self, block: &mut Block, targets: &Targets, exits: &mut Vec<Exit>) {
        for Stmt { kind, span } in block {
            let mut leave = |kind: StmtKind| {
                let inside = self.new_label();
                exits.push(Exit { jump: Stmt { kind, span: *span }, inside });
                inside
            };
            match kind {
                StmtKind::Acc(construct) if matches!(construct.kind, Kind::Compute(_)) => {}
                StmtKind::Io(io) => {
                    for label in [&mut io.err, &mut io.end, &mut io.eor].into_iter().flatten() {
                        if targets.is_left_by(&StmtKind::GoTo(*label)) {
                            *label = leave(StmtKind::GoTo(*label));
                        }
                    }
                }
                _ if targets.is_left_by(kind) => *kind = StmtKind::GoTo(leave(kind.clone())),
                _ => kind.blocks_mut().into_iter().for_each(|inner| self.redirect(inner, targets, exits)),
            }
        }
    }

    /// Makes every way out of `body` lead to its end. `None` if that was so already.
    pub(super) fn jump_at_end(&mut self, body: &mut Block, span: Span) -> Option<Onward> {
        let (mut exits, targets) = (Vec::new(), Targets::in_block(body));
        self.redirect(body, &targets, &mut exits);
        exits.first()?;
        let (end, entity) = (self.new_label(), Entity::new("way out", span, WAY, Shape::Scalar));
        let program = &mut *self.program;
        let way = program.variables.push(Variable::new(entity, Storage::Local, self.current.procedure));
        let operands = |program: &mut Program, number: usize| {
            let number = program.add_expr(ExprKind::Constant(Value::Integer(number as i128)), WAY, 0, span);
            (reference(program, way, span), number)
        };
        let at = |kind| Stmt { kind, span };
        let (target, value) = operands(program, 0);
        body.push(at(StmtKind::Assign { target, value }));
        let mut branches = Vec::new();
        for (number, Exit { jump, inside }) in (1..).zip(exits) {
            let (target, value) = operands(program, number);
            body.extend(
                [StmtKind::GoTo(end), StmtKind::Label(inside), StmtKind::Assign { target, value }].map(at),
            );
            let condition =
                program.add_expr(ExprKind::Compare(Comparison::Eq, target, value), Type::Logical(4), 0, span);
            branches.push(Branch { condition, body: vec![jump] });
        }
        body.push(at(StmtKind::Label(end)));
        Some(Onward { way, branches, span })
    }
}

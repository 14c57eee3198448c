//! Lets the host work out the bounds of a region's only loop, where they call a pure function that has no device code.

use super::Analysis;
use super::structure::{as_loop_mut, nested, reference, rewrite};
use crate::check::device_code;
use crate::diagnostic::Diagnostic;
use crate::tree::acc::*;
use crate::tree::*;

impl Analysis<'_> {
    pub(super) fn take_bounds_to_host(&mut self, block: &mut Block) {
        rewrite(block, &mut |statement| {
            let StmtKind::Acc(region) = &mut statement.kind else { return };
            let Construct { kind: Kind::Compute(_), body, .. } = &mut **region else { return };
            let [only] = body.as_mut_slice() else { return };
            let Some(construct) = as_loop_mut(only).filter(|it| it.by_device.is_empty()) else { return };
            let indices: Vec<_> = construct.nest().iter().map(|it| it.control.variable).collect();
            let mut before = Scope { variables: Vec::new(), statements: Vec::new() };
            for level in 0..indices.len() {
                let StmtKind::Do(Do { control, .. }) = &mut nested(&mut construct.body, level)[0].kind else {
                    continue;
                };
                for bound in [&mut control.start, &mut control.end, &mut control.step] {
                    if self.is_for_the_host(*bound, &indices) {
                        *bound = self.work_out(*bound, &mut before);
                    }
                }
            }
            if !before.statements.is_empty() {
                before.statements.push(statement.clone());
                statement.kind = StmtKind::Block(before);
            }
        });
    }

    fn is_for_the_host(&self, bound: ExprId, indices: &[VarId]) -> bool {
        let program = &*self.program;
        let probe =
            [Stmt { kind: StmtKind::Assign { target: bound, value: bound }, span: program[bound].span }];
        let (calls, mut varies) = (program.block_calls(&probe), false);
        program.walk_expr(bound, &mut |part| {
            varies |= program.designator(part).is_some_and(|it| indices.contains(&it.base))
        });
        !varies
            && !calls.is_empty()
            && calls.iter().all(|(call, _)| program.interface(call).pure)
            && !device_code::check(program, &probe).is_empty()
    }

    /// Returns what stands for the bound once `before` has run.
    fn work_out(&mut self, value: ExprId, before: &mut Scope) -> ExprId {
        let (ty, span) = (self.program[value].ty, self.program[value].span);
        let warning = Diagnostic::nonstandard(span, "a loop's bound to call a function without `routine`");
        self.diagnostics
            .push(warning.with_help("the host works it out before the region, from its own data"));
        let entity = Entity::new("loop bound", span, ty, Shape::Scalar);
        let variable =
            self.program.variables.push(Variable::new(entity, Storage::Local, self.current.procedure));
        let target = reference(self.program, variable, span);
        before.variables.push(variable);
        before.statements.push(Stmt { kind: StmtKind::Assign { target, value }, span });
        reference(self.program, variable, span)
    }
}

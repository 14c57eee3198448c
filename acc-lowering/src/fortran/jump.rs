//! Jumps. Statements stay structured unless something jumps out of them; then they become blocks of the innermost
//! region that holds the destination too.

use super::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Jump {
    Label(Label),
    Exit(LoopId),
    Cycle(LoopId),
    Return,
}

fn labels(statements: &[Stmt]) -> impl Iterator<Item = Jump> {
    statements.iter().filter_map(|statement| match statement.kind {
        StmtKind::Label(label) => Some(Jump::Label(label)),
        _ => None,
    })
}

/// The jumps that leave these statements, each once.
pub(super) fn free_jumps(statements: &[Stmt]) -> Vec<Jump> {
    let mut jumps = Vec::new();
    for statement in statements {
        let mut found: Vec<_> =
            statement.kind.blocks().into_iter().flat_map(|block| free_jumps(block)).collect();
        found.extend(statement.kind.jump_targets().into_iter().map(Jump::Label));
        let mut close = |id| found.retain(|&jump| jump != Jump::Exit(id) && jump != Jump::Cycle(id));
        match &statement.kind {
            StmtKind::Do(Do { id, .. }) | StmtKind::While { id, .. } => close(*id),
            StmtKind::DoConcurrent(concurrent) => close(concurrent.id),
            StmtKind::Exit(id) => found.push(Jump::Exit(*id)),
            StmtKind::Cycle(id) => found.push(Jump::Cycle(*id)),
            StmtKind::Return => found.push(Jump::Return),
            // The only jumps that may leave a directive's body are those to the end of its own loops' iterations.
            StmtKind::Acc(_) => found.clear(),
            _ => {}
        }
        jumps.extend(found);
    }
    if !jumps.is_empty() {
        let mut seen: std::collections::HashSet<Jump> = labels(statements).collect();
        jumps.retain(|&jump| seen.insert(jump));
    }
    jumps
}

impl<'a> Lowering<'a> {
    /// Lowers a list of statements. Unless a jump leaves it, it ends in the block where it began.
    pub fn statements(&mut self, statements: &'a [Stmt]) -> Lowered<()> {
        let closed = labels(statements).next().is_some() && free_jumps(statements).is_empty();
        self.with_blocks(closed, |this| {
            for label in labels(statements) {
                let target = (this.new_block(), this.frame.cleanups.len());
                this.frame.targets.insert(label, target);
            }
            statements.iter().try_for_each(|statement| this.statement(statement))
        })
    }

    /// Runs `body` where it may add blocks: in a region of its own if it is `closed`, so that no jump leaves it.
    pub(super) fn with_blocks(
        &mut self,
        closed: bool,
        body: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        if !closed {
            return body(self);
        }
        let (_, entry) = self.b.open_region(&[]);
        self.inside(entry, body)?.1.scf_yield(&[]);
        Ok(())
    }

    pub(super) fn new_block(&self) -> accc_ir::Block {
        let block = accc_ir::Block::detached(&[]);
        self.b.block().region().into_iter().for_each(|region| region.append(block));
        block
    }

    pub(super) fn continue_in(&mut self, block: accc_ir::Block) {
        self.b.branch(block, &[]);
        self.b = self.b.within(block);
    }

    /// Runs `body`, to whose end `jump` leads.
    pub(super) fn ending_at(
        &mut self,
        jump: Jump,
        body: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        let end = self.new_block();
        self.frame.targets.insert(jump, (end, self.frame.cleanups.len()));
        body(self)?;
        self.frame.targets.remove(&jump);
        end.region().into_iter().for_each(|region| region.append(end));
        self.continue_in(end);
        Ok(())
    }

    pub(super) fn label(&mut self, label: Label) {
        if let Some(&(block, _)) = self.frame.targets.get(&Jump::Label(label)) {
            self.continue_in(block);
        }
    }

    pub(super) fn jump(&mut self, jump: Jump) -> Lowered<()> {
        self.jump_if(self.b.bool(true), jump)
    }

    /// Branches even on a constant, so that every block stays reachable and values dominate their uses.
    pub(super) fn jump_if(&mut self, condition: Value, jump: Jump) -> Lowered<()> {
        let target = self.frame.targets.get(&jump).copied();
        let Some((destination, depth)) =
            target.filter(|(block, _)| block.region() == self.b.block().region())
        else {
            return self.unsupported("a jump into a block, or out of an OpenACC construct");
        };
        let (leaving, staying) = (self.new_block(), self.new_block());
        self.b.branch_if(condition, leaving, staying);
        self.b = self.b.within(leaving);
        self.clean_up_to(depth)?;
        self.b.branch(destination, &[]);
        self.b = self.b.within(staying);
        Ok(())
    }

    /// Runs the first of `count` arms whose test holds. `None` for a test stands for an arm that always runs.
    pub(super) fn first_arm(
        &mut self,
        statement: &Stmt,
        count: usize,
        test: Test<'_, 'a>,
        arm: Arm<'_, 'a>,
    ) -> Lowered<()> {
        if free_jumps(std::slice::from_ref(statement)).is_empty() {
            let mut outer = Vec::new();
            for index in 0..count {
                let Some(condition) = test(self, index)? else {
                    self.scoped(|this| arm(this, index))?;
                    break;
                };
                // Programs count on this, and call there what they do not link.
                if condition.as_int() == Some(0) {
                    continue;
                }
                let (_, then, otherwise) = self.b.open_if(condition, &[]);
                self.inside(then, |this| arm(this, index))?.1.scf_yield(&[]);
                let next = self.b.within(otherwise);
                outer.push(std::mem::replace(&mut self.b, next));
            }
            while let Some(position) = outer.pop() {
                std::mem::replace(&mut self.b, position).scf_yield(&[]);
            }
            return Ok(());
        }
        let end = self.new_block();
        for index in 0..count {
            let condition = test(self, index)?.unwrap_or_else(|| self.b.bool(true));
            let (then, otherwise) = (self.new_block(), self.new_block());
            self.b.branch_if(condition, then, otherwise);
            self.inside(then, |this| arm(this, index))?.1.branch(end, &[]);
            self.b = self.b.within(otherwise);
        }
        self.continue_in(end);
        Ok(())
    }
}

type Test<'t, 'a> = &'t mut dyn FnMut(&mut Lowering<'a>, usize) -> Lowered<Option<Value>>;
type Arm<'t, 'a> = &'t mut dyn FnMut(&mut Lowering<'a>, usize) -> Lowered<()>;

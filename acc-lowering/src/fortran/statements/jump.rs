//! Jumps. Statements stay structured unless something jumps out of them; then they become blocks of the innermost
//! region that holds the destination too.

use crate::fortran::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Jump {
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
pub fn free_jumps(statements: &[Stmt]) -> Vec<Jump> {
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
        with_blocks(self, closed, |this| {
            for label in labels(statements) {
                let target = (new_block(this.b), this.frame.cleanups.len());
                this.frame.targets.insert(label, target);
            }
            statements.iter().try_for_each(|statement| this.statement(statement))
        })
    }
}

/// Runs `body` where it may add blocks: in a region of its own if it is `closed`, so that no jump leaves it.
pub fn with_blocks<'a>(
    this: &mut Lowering<'a>,
    closed: bool,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    if !closed {
        return body(this);
    }
    let (_, entry) = this.b.open_region(&[]);
    this.inside(entry, body)?.1.scf_yield(&[]);
    Ok(())
}

pub fn new_block(b: Builder) -> accc_ir::Block {
    let block = accc_ir::Block::detached(&[]);
    b.block().region().into_iter().for_each(|region| region.append(block));
    block
}

pub fn continue_in(this: &mut Lowering, block: accc_ir::Block) {
    this.b.branch(block, &[]);
    this.b = this.b.within(block);
}

/// Runs `body`, to whose end `jump` leads.
pub fn ending_at<'a>(
    this: &mut Lowering<'a>,
    jump: Jump,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    let end = new_block(this.b);
    this.frame.targets.insert(jump, (end, this.frame.cleanups.len()));
    body(this)?;
    this.frame.targets.remove(&jump);
    end.region().into_iter().for_each(|region| region.append(end));
    continue_in(this, end);
    Ok(())
}

pub fn place_label(this: &mut Lowering, label: Label) {
    if let Some(&(block, _)) = this.frame.targets.get(&Jump::Label(label)) {
        continue_in(this, block);
    }
}

pub fn jump(this: &mut Lowering, jump: Jump) -> Lowered<()> {
    jump_if(this, this.b.bool(true), jump)
}

/// Branches even on a constant, so that every block stays reachable and values dominate their uses.
pub fn jump_if(this: &mut Lowering, condition: Value, jump: Jump) -> Lowered<()> {
    let target = this.frame.targets.get(&jump).copied();
    let Some((destination, depth)) = target.filter(|(block, _)| block.region() == this.b.block().region())
    else {
        return this.unsupported("a jump into a block, or out of an OpenACC construct");
    };
    let (leaving, staying) = (new_block(this.b), new_block(this.b));
    this.b.branch_if(condition, leaving, staying);
    this.b = this.b.within(leaving);
    this.clean_up_to(depth)?;
    this.b.branch(destination, &[]);
    this.b = this.b.within(staying);
    Ok(())
}

/// Runs the first of `count` arms whose test holds. `None` for a test stands for an arm that always runs.
pub fn first_arm<'a>(
    this: &mut Lowering<'a>,
    statement: &Stmt,
    count: usize,
    test: Test<'_, 'a>,
    arm: Arm<'_, 'a>,
) -> Lowered<()> {
    if free_jumps(std::slice::from_ref(statement)).is_empty() {
        let mut outer = Vec::new();
        for index in 0..count {
            let Some(condition) = test(this, index)? else {
                this.scoped(|this| arm(this, index))?;
                break;
            };
            // Programs count on this, and call there what they do not link.
            if condition.as_int() == Some(0) {
                continue;
            }
            let (_, then, otherwise) = this.b.open_if(condition, &[]);
            this.inside(then, |this| arm(this, index))?.1.scf_yield(&[]);
            let next = this.b.within(otherwise);
            outer.push(std::mem::replace(&mut this.b, next));
        }
        while let Some(position) = outer.pop() {
            std::mem::replace(&mut this.b, position).scf_yield(&[]);
        }
        return Ok(());
    }
    let end = new_block(this.b);
    for index in 0..count {
        let condition = test(this, index)?.unwrap_or_else(|| this.b.bool(true));
        let (then, otherwise) = (new_block(this.b), new_block(this.b));
        this.b.branch_if(condition, then, otherwise);
        this.inside(then, |this| arm(this, index))?.1.branch(end, &[]);
        this.b = this.b.within(otherwise);
    }
    continue_in(this, end);
    Ok(())
}

type Test<'t, 'a> = &'t mut dyn FnMut(&mut Lowering<'a>, usize) -> Lowered<Option<Value>>;
type Arm<'t, 'a> = &'t mut dyn FnMut(&mut Lowering<'a>, usize) -> Lowered<()>;

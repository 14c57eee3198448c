//! Whether storing into a variable, element by element, can change what an expression is still to read.

use accc_frontend::analysis::{Path, may_reach};

use crate::fortran::calls::argument::holding_entity;
use crate::fortran::values::designator::has_vector_subscript;
use crate::fortran::*;

/// A designator that an array's elements read, or a call that may read whatever its procedure can reach.
#[derive(Clone, Copy)]
pub struct Read {
    expr: ExprId,
    /// Each element of the array reads only the corresponding element of the designator.
    in_step: bool,
}

impl Read {
    pub fn is_of(self, expr: ExprId) -> bool {
        self.expr == expr
    }

    pub fn out_of_step(self) -> Read {
        Read { in_step: false, ..self }
    }
}

/// Whether two expressions surely have one value.
pub fn same_value(program: &Program, first: ExprId, second: ExprId) -> bool {
    let same = |a: &ExprId, b: &ExprId| same_value(program, *a, *b);
    use ExprKind::*;
    match (&program[first].kind, &program[second].kind) {
        (Constant(a), Constant(b)) => a == b,
        (Designator(a), Designator(b)) => a.base == b.base && same_steps(program, &a.steps, &b.steps),
        (Unary(f, a), Unary(g, b)) => f == g && same(a, b),
        (Binary(f, a, c), Binary(g, b, d)) => f == g && same(a, b) && same(c, d),
        (Convert(a), Convert(b)) | (Parentheses(a), Parentheses(b)) => {
            program[first].ty == program[second].ty && same(a, b)
        }
        (Intrinsic(f, a), Intrinsic(g, b)) => {
            f == g && a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_if_given(program, *a, *b))
        }
        _ => false,
    }
}

fn same_if_given(program: &Program, first: Option<ExprId>, second: Option<ExprId>) -> bool {
    first.zip(second).map_or(first == second, |(a, b)| same_value(program, a, b))
}

pub fn same_steps(program: &Program, first: &[Step], second: &[Step]) -> bool {
    let same = |a: &ExprId, b: &ExprId| same_value(program, *a, *b);
    let same_subscript = |pair: (&Subscript, &Subscript)| match pair {
        (Subscript::Index(a), Subscript::Index(b)) | (Subscript::Vector(a), Subscript::Vector(b)) => {
            same(a, b)
        }
        (&Subscript::Range { upper: a, .. }, &Subscript::Range { upper: b, .. }) => {
            same_if_given(program, a, b) && run_together(program, pair)
        }
        _ => false,
    };
    let same_step = |pair: (&Step, &Step)| match pair {
        (Step::Element(a), Step::Element(b)) => a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Step::Section(a), Step::Section(b)) => a.iter().zip(b).all(same_subscript),
        (Step::Component { index: a, .. }, Step::Component { index: b, .. }) => a == b,
        (Step::Substring { start: a, end: c }, Step::Substring { start: b, end: d }) => {
            same(a, b) && same_if_given(program, *c, *d)
        }
        (Step::RealPart, Step::RealPart) | (Step::ImaginaryPart, Step::ImaginaryPart) => true,
        _ => false,
    };
    first.len() == second.len() && first.iter().zip(second).all(same_step)
}

/// Whether two subscripts give the same index at each position, or else are both scalars.
fn run_together(program: &Program, pair: (&Subscript, &Subscript)) -> bool {
    match pair {
        (Subscript::Index(_), Subscript::Index(_)) => true,
        (&Subscript::Range { lower: a, stride: c, .. }, &Subscript::Range { lower: b, stride: d, .. }) => {
            same_if_given(program, a, b) && same_if_given(program, c, d)
        }
        _ => false,
    }
}

/// Whether two integers differ by a constant other than zero.
fn surely_differ(program: &Program, first: ExprId, second: ExprId) -> bool {
    let split = |expr: ExprId| match program[expr].kind {
        _ if let Some(constant) = program.integer(expr) => (None, i128::from(constant)),
        ExprKind::Binary(BinaryOp::Add, rest, offset) if let Some(offset) = program.integer(offset) => {
            (Some(rest), offset.into())
        }
        ExprKind::Binary(BinaryOp::Subtract, rest, offset) if let Some(offset) = program.integer(offset) => {
            (Some(rest), -i128::from(offset))
        }
        _ => (Some(expr), 0),
    };
    let ((a, offset), (b, other)) = (split(first), split(second));
    offset != other && same_if_given(program, a, b)
}

/// Whether each element of one designator is either the corresponding element of the other, or no part of it.
fn aligned_or_apart(program: &Program, first: &Designator, second: &Designator) -> bool {
    let is_whole = |subscript: &Subscript| {
        matches!(subscript, Subscript::Range { lower: None, upper: None, stride: None })
    };
    let narrows =
        |step: &&Step| !matches!(step, Step::Section(subscripts) if subscripts.iter().all(is_whole));
    let [ours, theirs] =
        [first, second].map(|designator| designator.steps.iter().filter(narrows).collect::<Vec<_>>());
    let is_pointer = |step: &&Step| matches!(**step, Step::Component { of, index } if program[of].components[index].pointer);
    if first.base != second.base {
        return false;
    }
    let mut aligned = ours.len() == theirs.len();
    for (position, (&a, &b)) in ours.iter().zip(&theirs).enumerate() {
        if same_steps(program, std::slice::from_ref(a), std::slice::from_ref(b)) {
            aligned &= !has_vector_subscript(std::slice::from_ref(a));
            continue;
        }
        // The pointers of different elements may have one target.
        if ours[position..].iter().chain(&theirs[position..]).any(is_pointer) {
            return false;
        }
        match (a, b) {
            (Step::Element(_), Step::Element(_)) => {}
            (Step::Section(a), Step::Section(b)) => {
                let apart = |pair| matches!(pair, (&Subscript::Index(a), &Subscript::Index(b)) if surely_differ(program, a, b));
                if a.iter().zip(b).any(apart) {
                    return true;
                }
                aligned &= a.iter().zip(b).all(|pair| run_together(program, pair));
            }
            _ => return false,
        }
    }
    aligned
}

/// What the elements of an expression read, apart from what its operands do.
pub fn own_read(this: &Lowering, expr: ExprId) -> Option<Read> {
    let lasting = match &this.program[expr].kind {
        ExprKind::Designator(_) => true,
        ExprKind::Call(call) => {
            this.program.interface(call).elemental && this.program[expr].rank > 0
                || holding_entity(this, expr).is_some()
        }
        _ => false,
    };
    lasting.then_some(Read { expr, in_step: this.program[expr].rank > 0 })
}

/// All that evaluating `expr` reads.
pub fn every_read(this: &Lowering, expr: ExprId) -> Vec<Read> {
    let mut reads = Vec::new();
    this.program.walk_expr(expr, &mut |expr| {
        if matches!(this.program[expr].kind, ExprKind::Designator(_) | ExprKind::Call(_)) {
            reads.push(Read { expr, in_step: false });
        }
    });
    reads
}

fn path_of(this: &Lowering, expr: ExprId) -> Option<Path> {
    let base = this.program.designator(expr)?.base;
    Some(Path::of(this.program, base, Some(expr), &this.frame.selectors))
}

pub fn is_changed_by(this: &Lowering, read: Read, written: ExprId) -> bool {
    let program = this.program;
    // What is written is a designator, or else the target of a function's pointer result.
    let Some(written) = path_of(this, written) else { return true };
    match (&program[read.expr].kind, path_of(this, read.expr)) {
        (_, Some(read)) => written.may_overlap(&read, program),
        (ExprKind::Call(call), _) => {
            let is_pointed_at =
                || written.may_be_in(&Reach::Pointed(Stuff::of(program[read.expr].ty)), program);
            may_reach(program, call, &written) || holding_entity(this, read.expr).is_some() && is_pointed_at()
        }
        _ => true,
    }
}

/// Whether computing the elements reads any part of `written`.
pub fn overlaps(this: &Lowering, written: ExprId, array: &Array) -> bool {
    array.reads.iter().any(|&read| is_changed_by(this, read, written))
}

/// Whether storing one element of `written` may change another element of `array`.
pub fn conflicts(this: &Lowering, written: ExprId, array: &Array) -> bool {
    let program = this.program;
    array.reads.iter().any(|&read| {
        let designators = program.designator(written).zip(program.designator(read.expr));
        let harmless = read.in_step && designators.is_some_and(|(a, b)| aligned_or_apart(program, a, b));
        !harmless && is_changed_by(this, read, written)
    })
}

/// Whether, in a `forall`, `read` may be what another iteration stores in `written`.
pub fn crosses_iterations(this: &Lowering, read: Read, written: ExprId) -> bool {
    is_changed_by(this, read, written)
        && read.expr != written
        && !same_value(this.program, read.expr, written)
}

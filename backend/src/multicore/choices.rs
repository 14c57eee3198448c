//! Upwind schemes choose a subscript by the sign of a flux. Such a load would be a gather, which keeps its loop scalar. So
//! the loop loads both neighbours and chooses between their values, wherever both lie in the array.

use crate::names::mark;
use crate::rewrite::effects::{Effect, effect, is_load, is_pure, is_store, root};
use crate::rewrite::motion::{Recomputer, remove_dead_code};
use crate::rewrite::shape::{Access, is_computed_from, is_invariant, sizes_and_strides};
use accc_ir::{Builder, IntTest, Kind, Op, Type, Value};

const DEEPEST: u32 = 12;
/// So many iterations at each end of a row may have a subscript that `min` or `max` holds back.
const MARGIN: i64 = 2;

/// An integer variable that one `if` sets becomes a selection between two values.
pub(super) fn select_variables(kernel: Op) {
    for variable in kernel.find_all(Kind::ALLOCA) {
        select_variable(variable.result());
    }
}

fn select_variable(variable: Value) -> Option<()> {
    let (stores, loads): (Vec<_>, Vec<_>) = variable.uses().into_iter().partition(|(op, _)| is_store(*op));
    let [(one, 1), (other, 1)] = stores[..] else { return None };
    let ty =
        Some(one.operand(0).ty()).filter(|ty| ty.int_bits().is_some() && *ty == other.operand(0).ty())?;
    let branch = [one, other].into_iter().filter_map(Op::parent).filter(|it| it.is(Kind::IF));
    let branch = branch.max_by_key(|it| it.ancestors().count())?;
    // One store is in each side, or else stands before the `if`.
    let on_side = |side: usize| {
        let inside = [one, other].into_iter().find(|it| it.block() == branch.region(side).entry());
        inside.or_else(|| [one, other].into_iter().find(|&it| it.is_before(branch)))
    };
    let sides = [on_side(0)?, on_side(1)?];
    let follows = |&(load, _): &(Op, usize)| {
        let place = branch.block().and_then(|block| load.ancestor_in(block));
        is_load(load) && load.result().ty() == ty && place.is_some_and(|place| branch.is_before(place))
    };
    let is_plain = |store: &Op| is_plain_arithmetic(store.operand(0), branch, DEEPEST);
    if sides[0] == sides[1] || !loads.iter().all(follows) || !sides.iter().all(is_plain) {
        return None;
    }
    let b = Builder::after(branch);
    let mut outside = Recomputer::new(branch, b);
    let [then, otherwise] = sides.map(|store| outside.value(store.operand(0)).expect("it is pure"));
    let chosen = b.select(branch.operand(0), then, otherwise);
    loads.into_iter().for_each(|(load, _)| load.replace_with(&[chosen]));
    sides.into_iter().for_each(Op::erase);
    Some(())
}

/// Whether `value` can be computed outside `scope` with no risk of a trap.
fn is_plain_arithmetic(value: Value, scope: Op, depth: u32) -> bool {
    let is_plain = |op: Op| {
        let kinds = [
            Kind::ADDI,
            Kind::SUBI,
            Kind::MULI,
            Kind::MINSI,
            Kind::MAXSI,
            Kind::EXTSI,
            Kind::TRUNCI,
            Kind::INDEX_CAST,
        ];
        op.result().as_int().is_some()
            || kinds.contains(&op.kind())
                && op.operands().into_iter().all(|it| is_plain_arithmetic(it, scope, depth - 1))
    };
    !value.is_defined_inside(scope)
        || depth > 0 && value.definition().is_some_and(|op| is_pure(op) && is_plain(op))
}

/// How a subscript goes through a row.
#[derive(Clone, Copy, PartialEq)]
enum Course {
    Fixed,
    Steps,
    /// It steps, but may also stand still.
    Clamped,
}

/// A load whose subscripts depend on one condition.
struct Choice {
    load: Access,
    condition: Value,
    /// Of each subscript, if the condition holds and if not.
    courses: [Vec<Course>; 2],
}

/// The condition of a selection among the operations that compute `value`.
fn condition_of(value: Value, row: Op, depth: u32) -> Option<Value> {
    let op = value.definition().filter(|&op| depth > 0 && is_pure(op) && !is_invariant(value, row))?;
    if op.is(Kind::SELECT) {
        return Some(op.operand(0));
    }
    op.operands().into_iter().find_map(|it| condition_of(it, row, depth - 1))
}

fn course(value: Value, row: Op, assumed: (Value, bool), depth: u32) -> Option<Course> {
    if is_plain_arithmetic(value, row, DEEPEST) {
        return Some(Course::Fixed);
    }
    let Some(op) = value.definition() else {
        return (value == row.body().argument(0)).then_some(Course::Steps);
    };
    let of = |position| course(op.operand(position), row, assumed, depth.checked_sub(1)?);
    match op.kind() {
        Kind::SELECT if op.operand(0) == assumed.0 => of(if assumed.1 { 1 } else { 2 }),
        Kind::INDEX_CAST | Kind::EXTSI => of(0),
        Kind::TRUNCI if value.ty().int_bits() >= Some(32) => of(0),
        kind @ (Kind::ADDI | Kind::SUBI | Kind::MINSI | Kind::MAXSI) => match (of(0)?, of(1)?) {
            (Course::Fixed, Course::Fixed) => Some(Course::Fixed),
            (Course::Fixed, _) if kind == Kind::SUBI => None,
            (moving, Course::Fixed) | (Course::Fixed, moving) => {
                Some(if matches!(kind, Kind::ADDI | Kind::SUBI) { moving } else { Course::Clamped })
            }
            _ => None,
        },
        _ => None,
    }
}

impl Choice {
    fn of(op: Op, row: Op) -> Option<Choice> {
        let load = Access::of(op).filter(|it| is_load(op) && !it.view.is_defined_inside(row))?;
        load.view.view_base().and(load.fastest())?;
        let condition = load.indices.iter().find_map(|&index| condition_of(index, row, DEEPEST))?;
        let is_given = |value| value == condition || value == row.body().argument(0);
        let courses = |holds| -> Option<Vec<Course>> {
            let known = load.indices.iter().map(|&index| {
                course(index, row, (condition, holds), DEEPEST)
                    .filter(|_| is_computed_from(index, row, &is_given))
            });
            let known: Vec<Course> = known.collect::<Option<_>>()?;
            known.iter().rev().skip(1).all(|&it| it == Course::Fixed).then_some(known)
        };
        Some(Choice { courses: [courses(true)?, courses(false)?], load, condition })
    }

    /// The subscripts in one iteration, computed before the loop.
    fn subscripts(&self, row: Op, iteration: Value, holds: bool) -> Vec<Value> {
        let b = Builder::before(row);
        let mut before = Recomputer::new(row, b);
        before.assume(row.body().argument(0), iteration);
        before.assume(self.condition, b.int(self.condition.ty(), holds.into()));
        self.load.indices.iter().map(|&it| b.to_i64(before.value(it).expect("it is pure"))).collect()
    }

    /// Under a condition, a load from a fixed place is no vector's work. It can come before the condition if its array is there
    /// in any case, and nothing is written on the way.
    fn earliest_place(&self, row: Op) -> Op {
        let outermost = self.load.op.ancestor_in(row.body()).expect("it is in the row");
        let is_used = row.body().ops().into_iter().filter_map(Access::of).any(|it| it.view == self.load.view);
        let leaves_it = |op: Op| match effect(op) {
            Effect::Writes(address) => {
                root(address).defined_by(Kind::ALLOCA).is_some() && root(address) != root(self.load.view)
            }
            other => other != Effect::Any,
        };
        let is_clear = outermost.walk().into_iter().take_while(|&op| op != self.load.op).all(leaves_it);
        if is_used && is_clear { outermost } else { self.load.op }
    }

    /// Gives the tests under which that is right from `first` to `last`.
    fn load_both(&self, row: Op, first: Value, last: Value) -> Vec<Value> {
        let (b, inside, mut tests) =
            (Builder::before(row), Builder::before(self.earliest_place(row)), Vec::new());
        let [sizes, _] = sizes_and_strides(b, self.load.view, &mut |size| b.to_i64(size));
        let progress = inside.no_overflow(Kind::SUBI, row.body().argument(0), first);
        let [then, otherwise] = [0, 1].map(|side| {
            let [starts, ends] = [first, last].map(|iteration| self.subscripts(row, iteration, side == 0));
            let copy = self.load.op.duplicate();
            for (position, &course) in self.courses[side].iter().enumerate() {
                let (start, end) = (starts[position], ends[position]);
                tests.extend([
                    b.compare(IntTest::Ge, start, b.i64(0)),
                    b.compare(IntTest::Lt, end, sizes[position]),
                ]);
                let mut index = start;
                if course != Course::Fixed {
                    tests.push(b.compare(IntTest::Eq, b.sub(end, start), b.sub(last, first)));
                    index = inside.no_overflow(Kind::ADDI, start, progress);
                }
                copy.set_operand(1 + position, inside.convert(index, Type::index()));
            }
            inside.insert(copy).result()
        });
        self.load.op.replace_with(&[Builder::before(self.load.op).select(self.condition, then, otherwise)]);
        tests
    }
}

/// `row` is an independent innermost `scf.for` with step 1. A copy of it takes the iterations that it can no longer run.
pub(super) fn load_both_neighbours(row: Op) {
    let choices: Vec<Choice> = row.walk().into_iter().filter_map(|op| Choice::of(op, row)).collect();
    if choices.is_empty() {
        return;
    }
    let rest = Builder::after(row).insert(row.duplicate());
    rest.remove_attribute(mark::INDEPENDENT);
    let (b, first, end) = (Builder::before(row), row.operand(0), row.operand(1));
    let is_clamped = choices.iter().flat_map(|it| it.courses.concat()).any(|it| it == Course::Clamped);
    let margin = b.i64(if is_clamped { MARGIN } else { 0 });
    let (from, to) = (b.add(first, margin), b.sub(end, margin));
    let tests = choices.iter().flat_map(|choice| choice.load_both(row, from, b.sub(to, b.i64(1))));
    let fits = tests.fold(b.compare(IntTest::Lt, from, to), |all, test| b.and(all, test));
    let count = b.select(fits, b.sub(to, from), b.i64(0));
    row.set_operands(&[from, b.add(from, count), row.operand(2)]);
    remove_dead_code(row);

    rest.set_operand(1, b.sub(end, count));
    let (inside, counter) = (Builder::at_start(rest.body(), rest.location()), rest.body().argument(0));
    let uses = counter.uses();
    let index =
        inside.select(inside.compare(IntTest::Lt, counter, from), counter, inside.add(counter, count));
    uses.into_iter().for_each(|(user, position)| user.set_operand(position, index));
}

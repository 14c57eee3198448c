//! Brings each `acc.loop` of the acc IR into normal form: nests, `scf.for`, stack memory and reduction markers.

use super::privates::Private;
use super::{Levels, Nest, Operator, Reduction, divide_up, for_each_index, launch};
use crate::names::mark;
use crate::rewrite::motion::inline_body;
use accc_ir::{Attribute, Builder, Error, IntTest, Kind, Module, Op, Type, Value};

pub(crate) fn normalise(module: &Module, function: Op) -> Result<(), Error> {
    function.find_all(Kind::ACC_LOOP).into_iter().try_for_each(|op| normalise_loop(module, op))
}

fn gang_argument(op: Op, kind: &str) -> Option<Value> {
    let kinds = op.attribute("gangOperandsArgType")?.elements();
    kinds
        .into_iter()
        .zip(op.group("gang"))
        .find_map(|(other, value)| (other.keyword() == kind).then_some(value))
}

fn levels(op: Op) -> Result<Levels, Error> {
    let given = |name: &str| {
        op.attribute(name).is_some_and(|types| !types.elements().is_empty()) || op.optional(name).is_some()
    };
    let dimension = match gang_argument(op, "Dim").map(Value::as_int) {
        None => 1,
        Some(Some(dimension @ 1..=3)) => dimension as usize,
        Some(_) => return Err(Error::at(op.location(), "the dimension of a gang clause must be 1, 2 or 3")),
    };
    Ok(Levels { gang: given("gang").then_some(dimension), worker: given("worker"), vector: given("vector") })
}

/// One DO loop of the nest.
struct Range {
    first: Value,
    step: Value,
    count: Value,
}

fn ranges(b: Builder, op: Op) -> Vec<Range> {
    let inclusive = op.attribute("inclusiveUpperbound").map(Attribute::numbers).unwrap_or_default();
    let range = |(position, ((first, last), step))| {
        let [first, mut last, step] = [first, last, step].map(|bound| b.to_i64(bound));
        if inclusive.get(position) != Some(&1) {
            last = b.sub(last, b.select(b.compare(IntTest::Lt, step, b.i64(0)), b.i64(-1), b.i64(1)));
        }
        let span = b.add(b.sub(last, first), step);
        // A divisor that is plainly positive lets the division move.
        let forward = |value| b.select(b.compare(IntTest::Lt, step, b.i64(0)), b.sub(b.i64(0), value), value);
        let quotient = if step.as_int().is_some() {
            b.div(span, step)
        } else {
            b.div(forward(span), b.max(forward(step), b.i64(1)))
        };
        Range { first, step, count: b.max(quotient, b.i64(0)) }
    };
    op.group("lower")
        .into_iter()
        .zip(op.group("upper"))
        .zip(op.group("step"))
        .enumerate()
        .map(range)
        .collect()
}

impl Range {
    fn variable(&self, b: Builder, index: Value, ty: Type) -> Value {
        let wide = b.no_overflow(Kind::ADDI, self.first, b.no_overflow(Kind::MULI, index, self.step));
        let variable = b.convert(wide, ty);
        if let Some(narrowing) = variable.defined_by(Kind::TRUNCI) {
            narrowing.set_attribute("overflowFlags", Attribute::parse("#arith.overflow<nsw>"));
        }
        variable
    }
}

/// A reduction on its way inwards through the loops that replace one `acc.loop`.
struct Carried {
    private: Private,
    operator: Operator,
    count: Value,
    address: Value,
}

/// Opens a nest, or sequential loops, and returns the builder inside with the indices.
fn open(
    module: &Module,
    b: Builder,
    counts: &[Value],
    levels: Levels,
    reductions: &mut [Carried],
) -> (Builder, Vec<Value>) {
    if levels.is_sequential() {
        return for_each_index(b, counts);
    }
    let nest = Nest::build(b, counts, levels);
    for carried in reductions {
        let Carried { private, operator, count, address } = *carried;
        carried.address =
            Reduction::build(module, nest.body(), operator, private.element, address, count).private();
    }
    (nest.body(), nest.0.body().arguments())
}

/// Outermost first. A `*` gives a warp's width to the innermost loop, and the others what fills a block.
fn tile_sizes(b: Builder, op: Op) -> Vec<Value> {
    let size = |(position, size): (usize, Value)| {
        let chosen = b.i64([32, 8].get(position).copied().unwrap_or(1));
        b.select(b.compare(IntTest::Gt, b.to_i64(size), b.i64(0)), b.to_i64(size), chosen)
    };
    op.group("tile").into_iter().enumerate().map(size).rev().collect()
}

fn normalise_loop(module: &Module, op: Op) -> Result<(), Error> {
    let b = Builder::before(op);
    let (levels, ranges, tiles) = (levels(op)?, ranges(b, op), tile_sizes(b, op));
    if ranges.is_empty() || tiles.len() > ranges.len() {
        return Err(Error::at(
            op.location(),
            "an acc.loop needs an induction variable for each of its loops",
        ));
    }
    let counts: Vec<Value> = ranges.iter().map(|range| range.count).collect();
    let mut reductions = Vec::new();
    for private in Private::in_group(op, "reduction")? {
        let operator = Operator::of_clause(module, private.clause, private.element)?;
        reductions.push(Carried { private, operator, count: private.count(b), address: private.original() });
    }
    let arguments =
        [gang_argument(op, "Static"), gang_argument(op, "Num"), op.optional("worker"), op.optional("vector")];
    let arguments = arguments.map(|argument| argument.map(|value| b.to_i64(value)));

    // Private data of a sequential loop lasts from one iteration to the next.
    let lasting = levels.is_sequential().then(|| bind_privates(op, b)).transpose()?;
    if op.has(mark::REDUCES_APART) && levels.is_sequential() {
        reductions.iter_mut().for_each(|carried| set_apart(op, carried));
    }
    let outer_levels = match tiles.is_empty() {
        true => levels,
        false => Levels { worker: levels.worker && levels.vector, vector: false, ..levels },
    };
    let (inside, indices) = if tiles.is_empty() {
        open(module, b, &counts, levels, &mut reductions)
    } else {
        let mut sizes = vec![b.i64(1); counts.len() - tiles.len()];
        sizes.extend(tiles);
        let tile_counts: Vec<Value> =
            counts.iter().zip(&sizes).map(|(&count, &size)| divide_up(b, count, size)).collect();
        let (b, tile) = open(module, b, &tile_counts, outer_levels, &mut reductions);
        let starts: Vec<Value> = tile.iter().zip(&sizes).map(|(&index, &size)| b.mul(index, size)).collect();
        let extents: Vec<Value> =
            (0..counts.len()).map(|d| b.min(sizes[d], b.sub(counts[d], starts[d]))).collect();
        let inner_levels =
            Levels { gang: None, worker: levels.worker && !levels.vector, vector: levels.vector };
        let (b, element) = open(module, b, &extents, inner_levels, &mut reductions);
        (
            b,
            starts
                .into_iter()
                .zip(element)
                .map(|(start, index)| b.no_overflow(Kind::ADDI, start, index))
                .collect(),
        )
    };
    let enclosing = inside
        .block()
        .parent()
        .into_iter()
        .flat_map(|loop_op| std::iter::once(loop_op).chain(loop_op.ancestors()));
    if let Some(nest) = enclosing.take_while(|&outer| Some(outer) != op.parent()).filter_map(Nest::of).last()
    {
        for (name, size) in std::iter::once("static").chain(launch::SIZES).zip(arguments) {
            size.into_iter().for_each(|size| nest.add_clause(module, name, size));
        }
    }
    if lasting.is_none() {
        bind_privates(op, inside)?;
    }
    for Carried { private, address, .. } in reductions {
        private.bind(op, address, inside);
    }
    let variables = op.body().arguments().into_iter().zip(ranges.iter().zip(indices));
    let variables: Vec<Value> =
        variables.map(|(old, (range, index))| range.variable(inside, index, old.ty())).collect();
    inline_body(op, &variables, inside);
    op.erase();
    Ok(())
}

/// Gives a sequential loop a copy, which it folds into the original afterwards. Otherwise it accumulates in place.
fn set_apart(op: Op, carried: &mut Carried) {
    let Carried { private, operator, count, address: original } = *carried;
    let (before, ty) = (Builder::before(op), private.element);
    let own = private.allocate(before);
    before.for_each(before.i64(0), count, before.i64(1), |b, at| {
        b.store(operator.identity(b, ty), b.element(ty, own, at))
    });
    let after = Builder::after(op);
    after.for_each(after.i64(0), count, after.i64(1), |b, at| {
        operator.accumulate(b, b.element(ty, original, at), b.load(ty, b.element(ty, own, at)))
    });
    carried.address = own;
}

fn bind_privates(op: Op, b: Builder) -> Result<(), Error> {
    for private in Private::in_group(op, "private")? {
        private.bind(op, private.allocate(b), b);
    }
    for private in Private::in_group(op, "firstprivate")? {
        private.bind(op, private.allocate_copy(b, private.original()), b);
    }
    Ok(())
}

/// `cache` asks for no change of meaning, and every target keeps reused data in its hardware caches.
pub(crate) fn drop_cache_hints(function: Op) {
    for cache in function.find_all(Kind::ACC_CACHE) {
        cache.replace_with(&[cache.operand(0)]);
    }
}

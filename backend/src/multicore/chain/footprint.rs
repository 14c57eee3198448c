//! The addresses that each row of a kernel may touch, and the function that tells them to the runtime.

use super::Obstacle;
use super::subscript::{Reader, Sum, Term};
use crate::kernel::{Nest, Reduction};
use crate::names::{Callee, marker};
use crate::rewrite::effects::{Effect, effect, is_load, is_of_descriptor, root};
use crate::rewrite::motion::{Recomputer, function_of};
use crate::rewrite::records::{store_words, word_address};
use crate::rewrite::shape::{Access, accessed_type, are_equal, sizes_and_strides};
use accc_ir::{Builder, IntTest, Kind, Linkage, Module, Op, Type, Value};
use std::collections::HashMap;

/// Beyond every address, and far from overflow.
const UNBOUNDED: i64 = 1 << 60;
const UNKNOWN_ADDRESS: Obstacle = "it uses memory whose place is known only as it runs";

/// The accesses to one array whose subscripts differ only by constants.
struct Touch {
    place: Place,
    writes: bool,
}

/// With the least constant, and then the greatest. None stands for a whole dimension.
type Subscript = Option<(Sum, i64)>;

enum Place {
    /// The slowest dimension comes first.
    Elements { view: Value, subscripts: Vec<Subscript> },
    /// `count` values of so many bytes.
    Bytes { address: Value, count: Option<Value>, bytes: i64 },
}

pub(super) struct Footprint {
    nest: Nest,
    reader: Reader,
    touches: Vec<Touch>,
}

fn is_private(address: Value) -> bool {
    let is_own =
        |op: Op| op.is(Kind::ALLOCA) || marker::PARTIALS.is_called_by(op) || Reduction::of(op).is_some();
    root(address).definition().is_some_and(is_own)
}

impl Footprint {
    pub(super) fn new(nest: Nest) -> Footprint {
        Footprint { nest, reader: Reader::new(nest), touches: Vec::new() }
    }

    /// `function` is the kernel or its finish.
    pub(super) fn add(&mut self, function: Op) -> Result<(), Obstacle> {
        if !self.reader.is_fixed(self.nest.counts()[0]) {
            return Err("its bounds are known only as it runs");
        }
        for op in function.walk().into_iter().skip(1) {
            let (place, writes) = match (effect(op), Reduction::of(op)) {
                (Effect::Reads(address) | Effect::Writes(address), _) if is_private(address) => continue,
                (Effect::Reads(address) | Effect::Writes(address), _) => {
                    (self.place(op, address)?, !is_load(op))
                }
                (_, Some(reduction)) if is_private(reduction.target()) => continue,
                (_, Some(reduction)) => {
                    (self.bytes(reduction.target(), Some(reduction.count()), reduction.element)?, true)
                }
                (Effect::None, _) => continue,
                _ if [marker::GANG, marker::GANGS, marker::PARTIALS].iter().any(|it| it.is_called_by(op)) => {
                    continue;
                }
                _ if op.is(Kind::CALL) => return Err("it calls a procedure"),
                _ => return Err("it has an atomic operation, or copies memory whole"),
            };
            // Each piece would do so again. And the host reads descriptors without asking.
            if writes && (is_of_descriptor(op) || function.contains(self.nest.0) && !self.nest.0.contains(op))
            {
                return Err("it changes shared data outside its loop, or a pointer");
            }
            if !self.touches.iter_mut().any(|touch| touch.writes == writes && touch.place.absorb(&place)) {
                self.touches.push(Touch { place, writes });
            }
        }
        Ok(())
    }

    fn place(&mut self, op: Op, address: Value) -> Result<Place, Obstacle> {
        let Some(Access { view, indices, .. }) = Access::of(op) else {
            return self.bytes(address, None, accessed_type(op));
        };
        if view.view_base().is_none() || !self.reader.is_fixed(view) {
            return Err(UNKNOWN_ADDRESS);
        }
        let subscript = |index| self.reader.sum(index).map(|sum| (sum.clone(), sum.constant));
        Ok(Place::Elements { view, subscripts: indices.into_iter().map(subscript).collect() })
    }

    fn bytes(&mut self, address: Value, count: Option<Value>, element: Type) -> Result<Place, Obstacle> {
        let is_fixed = count.into_iter().chain([address]).all(|value| self.reader.is_fixed(value));
        is_fixed.then(|| Place::Bytes { address, count, bytes: element.size() as i64 }).ok_or(UNKNOWN_ADDRESS)
    }

    /// Defines the runtime's `DescribeFunction`, and gives the number of touches.
    pub(super) fn define(&self, module: &Module, name: &str) -> usize {
        let location = self.nest.0.location().in_scope(None);
        let (_, entry) =
            module.define(location, name, &[Type::ptr(); 2], Some(Type::i64()), Linkage::Internal);
        let b = entry.builder(location);
        let mut host = Describer { b, footprint: self, arguments: entry.argument(0), copies: HashMap::new() };
        for (position, touch) in self.touches.iter().enumerate() {
            let [low, high, step] = host.extent(&touch.place);
            let words = [low, high, step, b.i64(touch.writes.into())];
            debug_assert_eq!(8 * words.len(), size_of::<accc_abi::chain::Touch>());
            store_words(b, word_address(b, entry.argument(1), position * words.len()), &words);
        }
        b.ret(Some(host.number(self.nest.counts()[0])));
        self.touches.len()
    }
}

impl Place {
    /// Grows to cover `other`, if that is the same but for constants.
    fn absorb(&mut self, other: &Place) -> bool {
        match (self, other) {
            (
                Place::Elements { view, subscripts },
                Place::Elements { view: its_view, subscripts: theirs },
            ) => {
                let alike = |(ours, theirs): (&Subscript, &Subscript)| match (ours, theirs) {
                    (Some(ours), Some(theirs)) => ours.0.is_shift_of(&theirs.0),
                    (ours, theirs) => ours.is_none() && theirs.is_none(),
                };
                let is_alike = view == its_view && subscripts.iter().zip(theirs).all(alike);
                for ((least, most), (_, theirs)) in
                    subscripts.iter_mut().flatten().zip(theirs.iter().flatten()).filter(|_| is_alike)
                {
                    (least.constant, *most) = (least.constant.min(*theirs), *theirs.max(most));
                }
                is_alike
            }
            (
                Place::Bytes { address, count: None, bytes },
                Place::Bytes { address: theirs, count: None, bytes: size },
            ) => bytes == size && are_equal(*address, *theirs),
            _ => false,
        }
    }
}

/// Computes a kernel's fixed values from the words of its arguments.
struct Describer<'a> {
    b: Builder,
    footprint: &'a Footprint,
    arguments: Value,
    /// For the kernel, and for its finish.
    copies: HashMap<Op, Recomputer>,
}

impl Describer<'_> {
    fn value(&mut self, value: Value) -> Value {
        let (b, arguments) = (self.b, self.arguments);
        let function =
            function_of(value.block().and_then(|block| block.parent()).expect("it is in a function"));
        let mut argument = |argument: Value| {
            let position = function.body().arguments().iter().position(|&it| it == argument)?;
            Some(b.load(argument.ty(), word_address(b, arguments, position)))
        };
        let copies = self.copies.entry(function).or_insert_with(|| Recomputer::new(function, b));
        copies.value_or(value, &mut argument).expect("the value is fixed")
    }

    fn number(&mut self, value: Value) -> Value {
        self.b.to_i64(self.value(value))
    }

    /// The first byte that row 0 may touch, the one past its last, and how far both move with each row.
    fn extent(&mut self, place: &Place) -> [Value; 3] {
        let b = self.b;
        let (view, subscripts) = match place {
            Place::Elements { view, subscripts } => (*view, subscripts),
            &Place::Bytes { address, count, bytes } => {
                let (low, count) =
                    (b.address_to_int(self.value(address)), count.map_or(b.i64(1), |it| self.number(it)));
                return [low, b.add(low, b.mul(count, b.i64(bytes))), b.i64(0)];
            }
        };
        let (element, ..) = view.ty().as_memref().expect("a view is a memref");
        let [sizes, strides] = sizes_and_strides(b, view, &mut |it| self.number(it));
        let base = b.address_to_int(self.value(view.view_base().expect("it is a view")));
        let bytes = b.i64(element.size() as i64);
        let mut extent = [base, b.add(base, bytes), b.i64(0)];
        for ((subscript, &size), stride) in subscripts.iter().zip(&sizes).zip(strides) {
            let parts = match subscript {
                Some((sum, most)) => self.range(sum, *most),
                None => [b.i64(0), b.sub(size, b.i64(1)), b.i64(0)],
            };
            let stride = b.mul(stride, bytes);
            extent = [0, 1, 2].map(|part| b.add(extent[part], b.mul(parts[part], stride)));
        }
        // The last extent of an assumed-size array is unknown, and old programs write 1 for it.
        if let Some(None) = subscripts.first() {
            extent[1] = b.select(b.compare(IntTest::Gt, sizes[0], b.i64(1)), extent[1], b.i64(UNBOUNDED));
        }
        extent
    }

    fn range_of_choice(&mut self, op: Op) -> [Value; 3] {
        let (b, footprint) = (self.b, self.footprint);
        let [[low, high, step], [its_low, its_high, its_step]] =
            footprint.reader.alternatives(op).map(|sum| self.range(sum, sum.constant));
        // The second, as seen from the first while that moves.
        let drift = b.mul(b.sub(its_step, step), b.sub(self.number(footprint.nest.counts()[0]), b.i64(1)));
        let (its_low, its_high) =
            (b.add(its_low, b.min(drift, b.i64(0))), b.add(its_high, b.max(drift, b.i64(0))));
        [
            if op.is(Kind::MAXSI) { low } else { b.min(low, its_low) },
            if op.is(Kind::MINSI) { high } else { b.max(high, its_high) },
            step,
        ]
    }

    /// The least and the greatest value in row 0, and the step of both.
    fn range(&mut self, sum: &Sum, most: i64) -> [Value; 3] {
        let b = self.b;
        let mut range = [b.i64(sum.constant), b.i64(most), b.i64(0)];
        for &(term, factor) in &sum.terms {
            let mut parts = match term {
                Term::Fixed(value) => [self.number(value), self.number(value), b.i64(0)],
                Term::Row => [0, 0, 1].map(|it| b.i64(it)),
                Term::OneOf(op) => self.range_of_choice(op),
                Term::Index(first, end) => [
                    first.map_or(b.i64(0), |it| self.number(it)),
                    b.sub(self.number(end), b.i64(1)),
                    b.i64(0),
                ],
            };
            if factor < 0 {
                parts.swap(0, 1);
            }
            range = [0, 1, 2].map(|part| b.add(range[part], b.mul(parts[part], b.i64(factor))));
        }
        range
    }
}

//! The memory of `acc.private`, `acc.firstprivate` and `acc.reduction`.

use super::{Launch, Nest};
use crate::names::{Callee, heap, mark};
use crate::rewrite::motion::dependents_before;
use accc_ir::{Attribute, Builder, Error, Kind, Module, Op, Type, Value};

/// The contiguous block that such a clause names.
#[derive(Clone, Copy)]
pub(crate) struct Private {
    pub(crate) clause: Op,
    pub(crate) element: Type,
    /// `None` for a scalar.
    extent: Option<Value>,
}

impl Private {
    /// The clauses in one operand group of a construct or loop.
    pub(crate) fn in_group(owner: Op, group: &str) -> Result<Vec<Private>, Error> {
        let read = |value: Value| {
            let clause = value.definition()?;
            let extent = match clause.group("bounds")[..] {
                [] => None,
                [bounds] => Some(bounds.definition()?.optional("extent")?),
                _ => return None,
            };
            Some(Private { clause, element: clause.attribute("varType")?.as_type()?, extent })
        };
        let malformed = || {
            Error::at(owner.location(), format!("a {group} clause needs a varType, and at most one extent"))
        };
        owner.group(group).into_iter().map(|value| read(value).ok_or_else(malformed)).collect()
    }

    pub(crate) fn original(self) -> Value {
        self.clause.operand(0)
    }

    /// Whether it is one number, logical, pointer or complex number.
    pub(crate) fn is_scalar(self) -> bool {
        self.extent.is_none() && self.element.as_array().is_none() && self.element.size() <= 32
    }

    pub(crate) fn count(self, b: Builder) -> Value {
        self.extent.map_or_else(|| b.i64(1), |extent| b.max(b.to_i64(extent), b.i64(0)))
    }

    pub(crate) fn bytes(self, b: Builder) -> Value {
        b.mul(self.count(b), b.i64(self.element.size() as i64))
    }

    /// New memory of the block's size.
    pub(crate) fn allocate(self, b: Builder) -> Value {
        if self.is_scalar() {
            b.alloca(self.element)
        } else {
            b.alloca_many(Type::i8(), self.bytes(b), Some(16))
        }
    }

    /// New memory that starts out as the block at `from`.
    pub(crate) fn allocate_copy(self, b: Builder, from: Value) -> Value {
        let private = self.allocate(b);
        if self.is_scalar() {
            b.store(b.load(self.element, from), private);
        } else {
            b.copy_bytes(private, from, self.bytes(b));
        }
        private
    }

    /// Makes `address` the private block. Code between the clause and its construct that computes with the block's
    /// address moves to `at`.
    pub(crate) fn bind(self, owner: Op, address: Value, at: Builder) {
        for user in dependents_before(owner, &[self.clause.result()]) {
            at.insert(user);
        }
        if let Some((alloca, name)) = address.defined_by(Kind::ALLOCA).zip(self.clause.attribute("name")) {
            alloca.set_attribute(mark::NAME, name);
        }
        self.detach(owner);
        self.clause.replace_with(&[address]);
    }

    /// Leaves only the code's own uses of the block, which analyses can follow.
    pub(crate) fn detach(self, owner: Op) {
        self.clause.result().replace_uses_if(self.original(), |user| user == owner);
    }
}

/// Has the host compute the sizes of private arrays and array reductions, so that the runtime can supply them.
pub(crate) fn size_on_host(module: &Module, launch: &mut Launch) {
    let (region, mut host) = (launch.region, launch.host());
    let b = Builder::before(region);
    for alloca in region.find_all(Kind::ALLOCA).into_iter().filter(|op| op.operand(0).as_int().is_none()) {
        let is_bytes = alloca.attribute("elem_type") == Some(Attribute::of_type(Type::i8()));
        match host.value(alloca.operand(0)).filter(|_| is_bytes) {
            Some(bytes) => alloca.set_operand(0, b.to_i64(bytes)),
            None => move_to_heap(module, alloca),
        }
    }
    let arrays = Nest::inside(region).into_iter().flat_map(Nest::reductions);
    launch.reduction_sizes = arrays
        .filter(|array| array.count().as_int().is_none())
        .filter_map(|array| {
            Some((array, b.mul(host.value(array.count())?, b.i64(array.element.size() as i64))))
        })
        .collect();
}

/// Turns stack memory of run-time size into heap memory that lasts to the end of its block.
pub(crate) fn move_to_heap(module: &Module, alloca: Op) {
    let b = Builder::before(alloca);
    let element = alloca.attribute("elem_type").and_then(|ty| ty.as_type()).map_or(1, Type::size);
    let bytes = b.mul(b.to_i64(alloca.operand(0)), b.i64(element as i64));
    let memory = heap::MALLOC.call(module, b, &[bytes]).result();
    let blocks = b.block().region().map(|region| region.blocks()).unwrap_or_default();
    // In an entry block it reaches every way out of the region; elsewhere it serves its own block.
    let ends: Vec<Op> = if blocks.first() == Some(&b.block()) {
        blocks
            .iter()
            .filter_map(|block| block.terminator())
            .filter(|end| end.successors().is_empty())
            .collect()
    } else {
        b.block().terminator().into_iter().collect()
    };
    for end in ends {
        heap::FREE.call(module, Builder::before(end), &[memory]);
    }
    alloca.replace_with(&[memory]);
}

/// A routine's private arrays of run-time size would pile up on the stack, one for each iteration.
pub(crate) fn keep_off_the_stack(module: &Module, function: Op) {
    for alloca in function.find_all(Kind::ALLOCA) {
        if alloca.operand(0).as_int().is_none() && Nest::around(alloca).next().is_some() {
            move_to_heap(module, alloca);
        }
    }
}

//! Creating operations at a position.

use crate::context::{borrow, context};
use crate::{Attribute, Block, Kind, Location, Op, Type, Value, segments};
use mlir_sys::*;

/// A position in a block, and the source location that new operations get. It is a small value: copy it freely.
#[derive(Clone, Copy)]
pub struct Builder {
    block: Block,
    before: Option<Op>,
    location: Location,
}

impl Builder {
    pub fn at_end(block: Block, location: Location) -> Builder {
        Builder { block, before: None, location }
    }

    /// Ahead of whatever the block holds now.
    pub fn at_start(block: Block, location: Location) -> Builder {
        Builder { block, before: block.first(), location }
    }

    pub fn before(op: Op) -> Builder {
        Builder {
            block: op.block().expect("the operation is in a block"),
            before: Some(op),
            location: op.location(),
        }
    }

    pub fn after(op: Op) -> Builder {
        Builder { before: op.next(), ..Builder::before(op) }
    }

    pub fn located(self, location: Location) -> Builder {
        Builder { location, ..self }
    }

    /// A builder at the end of `block`, with this one's location.
    pub fn within(self, block: Block) -> Builder {
        Builder::at_end(block, self.location)
    }

    pub fn block(self) -> Block {
        self.block
    }

    pub fn location(self) -> Location {
        self.location
    }

    /// Moves `op` here, from wherever it is.
    pub fn insert(self, op: Op) -> Op {
        op.detach();
        match self.before {
            Some(next) => {
                assert!(next.block() == Some(self.block), "the builder's position was moved or erased");
                unsafe { mlirBlockInsertOwnedOperationBefore(self.block.0, next.0, op.0) }
            }
            None => unsafe { mlirBlockAppendOwnedOperation(self.block.0, op.0) },
        }
        op
    }

    pub fn op<'a>(self, name: impl OpName<'a>) -> OpBuilder<'a> {
        let name = name.text();
        OpBuilder {
            builder: self,
            name,
            operands: Vec::new(),
            groups: vec![Vec::new(); segments::groups(name).len()],
            results: Vec::new(),
            attributes: Vec::new(),
            successors: Vec::new(),
            regions: 0,
        }
    }

    /// An operation without attributes whose one result has the type of its first operand.
    pub fn apply(self, name: impl AsRef<str>, operands: &[Value]) -> Value {
        self.op(name.as_ref()).operands(operands).value(operands[0].ty())
    }

    /// Makes the dialects of GPU code available on this thread.
    pub fn load_device_dialects() {
        for dialect in ["gpu", "nvvm", "rocdl", "amdgpu", "vector"] {
            context().get_or_load_dialect(dialect);
        }
    }
}

/// A [`Kind`], or the text of an operation's name.
pub trait OpName<'a> {
    fn text(self) -> &'a str;
}

impl OpName<'static> for Kind {
    fn text(self) -> &'static str {
        self.0
    }
}

impl<'a, T: AsRef<str> + ?Sized> OpName<'a> for &'a T {
    fn text(self) -> &'a str {
        self.as_ref()
    }
}

#[must_use]
pub struct OpBuilder<'a> {
    builder: Builder,
    name: &'a str,
    operands: Vec<Value>,
    groups: Vec<Vec<Value>>,
    results: Vec<Type>,
    attributes: Vec<MlirNamedAttribute>,
    successors: Vec<Block>,
    regions: usize,
}

impl OpBuilder<'_> {
    pub fn operands(mut self, values: &[Value]) -> Self {
        self.operands.extend(values);
        self
    }

    /// Adds to one of the operand groups that `segments.rs` names for this operation, in any order.
    pub fn group(mut self, name: &str, values: impl IntoIterator<Item = Value>) -> Self {
        let position = segments::groups(self.name).iter().position(|&group| group == name);
        self.groups[position.unwrap_or_else(|| panic!("{} has no group {name}", self.name))].extend(values);
        self
    }

    pub fn results(mut self, types: &[Type]) -> Self {
        self.results.extend(types);
        self
    }

    pub fn attribute(mut self, name: impl AsRef<str>, attribute: Attribute) -> Self {
        self.attributes.push(attribute.named(name.as_ref()));
        self
    }

    pub fn optional_attribute(self, name: impl AsRef<str>, attribute: Option<Attribute>) -> Self {
        match attribute {
            Some(attribute) => self.attribute(name, attribute),
            None => self,
        }
    }

    /// A unit attribute, if `present`.
    pub fn flag(self, name: impl AsRef<str>, present: bool) -> Self {
        self.optional_attribute(name, present.then(Attribute::unit))
    }

    pub fn successors(mut self, blocks: &[Block]) -> Self {
        self.successors.extend(blocks);
        self
    }

    /// That many regions without blocks.
    pub fn regions(mut self, count: usize) -> Self {
        self.regions = count;
        self
    }

    /// Builds it with one result.
    pub fn value(self, ty: Type) -> Value {
        self.results(&[ty]).build().result()
    }

    pub fn build(mut self) -> Op {
        if !self.groups.is_empty() {
            assert!(self.operands.is_empty(), "the operands of {} go in groups", self.name);
            let sizes: Vec<i32> = self.groups.iter().map(|group| group.len() as i32).collect();
            self.attributes.push(Attribute::dense_i32(&sizes).named(segments::SIZES));
            self.operands = self.groups.concat();
        }
        let raw = unsafe {
            let regions: Vec<_> = (0..self.regions).map(|_| mlirRegionCreate()).collect();
            let mut state = mlirOperationStateGet(borrow(self.name), self.builder.location.0);
            mlirOperationStateAddOperands(
                &mut state,
                self.operands.len() as isize,
                self.operands.as_ptr().cast(),
            );
            mlirOperationStateAddResults(
                &mut state,
                self.results.len() as isize,
                self.results.as_ptr().cast(),
            );
            mlirOperationStateAddAttributes(
                &mut state,
                self.attributes.len() as isize,
                self.attributes.as_ptr(),
            );
            mlirOperationStateAddSuccessors(
                &mut state,
                self.successors.len() as isize,
                self.successors.as_ptr().cast(),
            );
            mlirOperationStateAddOwnedRegions(&mut state, regions.len() as isize, regions.as_ptr());
            mlirOperationCreate(&mut state)
        };
        self.builder.insert(Op::non_null(raw).unwrap_or_else(|| panic!("cannot create {}", self.name)))
    }
}

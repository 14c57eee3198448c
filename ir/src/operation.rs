//! Reading and rearranging operations, blocks, regions and values.

use crate::context::{borrow, bytes_of, handle, printed_by};
use crate::{Attribute, Builder, Error, Kind, Location, Type};
use mlir_sys::*;
use std::cell::RefCell;
use std::collections::HashSet;
use std::iter::successors;

handle!(Op, MlirOperation);
handle!(Block, MlirBlock);
handle!(Region, MlirRegion);
handle!(Value, MlirValue);
printed_by!(Op, mlirOperationPrint);
printed_by!(Block, mlirBlockPrint);
printed_by!(Value, mlirValuePrint);

thread_local! {
    /// What erased operations use and branch to, so that they hold on to nothing that lives.
    static NOWHERE: Block = Block::detached(&[Type::i1()]);
    static ERASED: RefCell<Vec<Op>> = const { RefCell::new(Vec::new()) };
}

/// # Safety
/// No handle to an operation that this thread has erased may be used again.
pub(crate) unsafe fn free_erased() {
    let mut erased = ERASED.take();
    erased.sort_unstable_by_key(|op| op.0.ptr);
    erased.dedup();
    // One that was put back into a block goes with that block.
    erased.retain(|op| op.block().is_none());
    erased.into_iter().for_each(|op| unsafe { mlirOperationDestroy(op.0) });
}

impl Op {
    pub fn name(self) -> &'static str {
        str::from_utf8(self.name_bytes()).unwrap_or_default()
    }

    pub fn kind(self) -> Kind {
        Kind(self.name())
    }

    fn name_bytes(self) -> &'static [u8] {
        unsafe { bytes_of(mlirIdentifierStr(mlirOperationGetName(self.0))) }
    }

    pub fn is(self, kind: impl AsRef<str>) -> bool {
        self.name_bytes() == kind.as_ref().as_bytes()
    }

    pub fn location(self) -> Location {
        Location(unsafe { mlirOperationGetLocation(self.0) }).unlabelled()
    }

    pub fn set_location(self, location: Location) {
        unsafe { mlirOperationSetLocation(self.0, location.0) }
    }

    pub fn operands(self) -> Vec<Value> {
        unsafe {
            (0..mlirOperationGetNumOperands(self.0))
                .map(|i| Value(mlirOperationGetOperand(self.0, i)))
                .collect()
        }
    }

    pub fn operand(self, index: usize) -> Value {
        assert!(
            index < unsafe { mlirOperationGetNumOperands(self.0) } as usize,
            "operand of {}",
            self.name()
        );
        Value(unsafe { mlirOperationGetOperand(self.0, index as isize) })
    }

    pub fn set_operand(self, index: usize, value: Value) {
        assert!(index < unsafe { mlirOperationGetNumOperands(self.0) } as usize);
        unsafe { mlirOperationSetOperand(self.0, index as isize, value.0) }
    }

    pub fn set_operands(self, values: &[Value]) {
        unsafe { mlirOperationSetOperands(self.0, values.len() as isize, values.as_ptr().cast()) }
    }

    pub fn results(self) -> Vec<Value> {
        unsafe {
            (0..mlirOperationGetNumResults(self.0))
                .map(|i| Value(mlirOperationGetResult(self.0, i)))
                .collect()
        }
    }

    /// The first result.
    pub fn result(self) -> Value {
        assert!(unsafe { mlirOperationGetNumResults(self.0) } > 0, "{} has no result", self.name());
        Value(unsafe { mlirOperationGetResult(self.0, 0) })
    }

    pub fn successors(self) -> Vec<Block> {
        unsafe {
            (0..mlirOperationGetNumSuccessors(self.0))
                .map(|i| Block(mlirOperationGetSuccessor(self.0, i)))
                .collect()
        }
    }

    pub fn set_successor(self, index: usize, block: Block) {
        assert!(index < unsafe { mlirOperationGetNumSuccessors(self.0) } as usize);
        unsafe { mlirOperationSetSuccessor(self.0, index as isize, block.0) }
    }

    pub fn attribute(self, name: impl AsRef<str>) -> Option<Attribute> {
        Attribute::non_null(unsafe { mlirOperationGetAttributeByName(self.0, borrow(name.as_ref())) })
    }

    pub fn has(self, attribute: impl AsRef<str>) -> bool {
        self.attribute(attribute).is_some()
    }

    /// A string attribute, or the name in a symbol reference.
    pub fn text(self, attribute: impl AsRef<str>) -> Option<&'static str> {
        self.attribute(attribute)?.as_str()
    }

    pub fn attributes(self) -> Vec<(&'static str, Attribute)> {
        let entry = |index| unsafe {
            let named = mlirOperationGetAttribute(self.0, index);
            (
                str::from_utf8(bytes_of(mlirIdentifierStr(named.name))).unwrap_or_default(),
                Attribute(named.attribute),
            )
        };
        (0..unsafe { mlirOperationGetNumAttributes(self.0) }).map(entry).collect()
    }

    pub fn set_attribute(self, name: impl AsRef<str>, attribute: Attribute) {
        unsafe { mlirOperationSetAttributeByName(self.0, borrow(name.as_ref()), attribute.0) }
    }

    /// Gives it a unit attribute.
    pub fn mark(self, name: impl AsRef<str>) {
        self.set_attribute(name, Attribute::unit());
    }

    pub fn remove_attribute(self, name: impl AsRef<str>) {
        unsafe { mlirOperationRemoveAttributeByName(self.0, borrow(name.as_ref())) };
    }

    pub fn regions(self) -> Vec<Region> {
        unsafe {
            (0..mlirOperationGetNumRegions(self.0))
                .map(|i| Region(mlirOperationGetRegion(self.0, i)))
                .collect()
        }
    }

    pub fn region(self, index: usize) -> Region {
        assert!(index < unsafe { mlirOperationGetNumRegions(self.0) } as usize, "region of {}", self.name());
        Region(unsafe { mlirOperationGetRegion(self.0, index as isize) })
    }

    /// The entry block of the first region.
    pub fn body(self) -> Block {
        self.region(0).entry().unwrap_or_else(|| panic!("{} has no body", self.name()))
    }

    /// The blocks of all its regions.
    pub fn blocks(self) -> Vec<Block> {
        self.regions().into_iter().flat_map(Region::blocks).collect()
    }

    /// `None` once it is erased.
    pub fn block(self) -> Option<Block> {
        Block::non_null(unsafe { mlirOperationGetBlock(self.0) })
    }

    pub fn parent(self) -> Option<Op> {
        Op::non_null(unsafe { mlirOperationGetParentOperation(self.0) })
    }

    /// Innermost first, without itself.
    pub fn ancestors(self) -> impl Iterator<Item = Op> {
        successors(self.parent(), |op| op.parent())
    }

    /// Whether `other` is this operation or lies inside it.
    pub fn contains(self, other: Op) -> bool {
        other == self || other.ancestors().any(|ancestor| ancestor == self)
    }

    /// Itself, or the operation around it, that stands directly in `block`.
    pub fn ancestor_in(self, block: Block) -> Option<Op> {
        successors(Some(self), |op| op.parent()).find(|op| op.block() == Some(block))
    }

    pub fn next(self) -> Option<Op> {
        self.block()?;
        Op::non_null(unsafe { mlirOperationGetNextInBlock(self.0) })
    }

    /// Whether both are in one block, this one first.
    pub fn is_before(self, other: Op) -> bool {
        self.block().is_some()
            && self.block() == other.block()
            && unsafe { mlirOperationIsBeforeInBlock(self.0, other.0) }
    }

    /// Itself and everything inside it, each operation before what it contains.
    pub fn walk(self) -> Vec<Op> {
        unsafe extern "C" fn push(op: MlirOperation, list: *mut std::ffi::c_void) -> MlirWalkResult {
            unsafe { (*list.cast::<Vec<Op>>()).push(Op(op)) };
            MlirWalkResult_MlirWalkResultAdvance
        }
        let mut list: Vec<Op> = Vec::new();
        unsafe {
            mlirOperationWalk(self.0, Some(push), (&raw mut list).cast(), MlirWalkOrder_MlirWalkPreOrder)
        };
        list
    }

    /// The operations of that kind inside it.
    pub fn find_all(self, kind: Kind) -> Vec<Op> {
        self.walk().into_iter().skip(1).filter(|op| op.is(kind)).collect()
    }

    /// The values from outside that its regions use, in order of first use.
    pub fn captures(self) -> Vec<Value> {
        let inside = &self.walk()[1..];
        let mut known: HashSet<Value> = self.blocks().into_iter().flat_map(Block::arguments).collect();
        for op in inside {
            known.extend(op.results());
            known.extend(op.blocks().into_iter().flat_map(Block::arguments));
        }
        inside.iter().flat_map(|op| op.operands()).filter(|&value| known.insert(value)).collect()
    }

    pub fn verify(self) -> Result<(), Error> {
        crate::module::reporting(|| unsafe { mlirOperationVerify(self.0) }.then_some(()))
    }

    /// A detached copy that uses the same values from outside.
    pub fn duplicate(self) -> Op {
        Op(unsafe { mlirOperationClone(self.0) })
    }

    pub fn detach(self) {
        if self.block().is_some() {
            unsafe { mlirOperationRemoveFromParent(self.0) }
        }
    }

    pub fn erase(self) {
        self.detach();
        ERASED.with_borrow_mut(|erased| erased.push(self));
        let nowhere = NOWHERE.with(|block| *block);
        let nothing = nowhere.argument(0);
        for op in self.walk() {
            unsafe {
                (0..mlirOperationGetNumOperands(op.0))
                    .for_each(|i| mlirOperationSetOperand(op.0, i, nothing.0));
                (0..mlirOperationGetNumSuccessors(op.0))
                    .for_each(|i| mlirOperationSetSuccessor(op.0, i, nowhere.0));
            }
        }
    }

    /// Gives its users `values` in place of its results, and erases it.
    pub fn replace_with(self, values: &[Value]) {
        let results = self.results();
        assert_eq!(results.len(), values.len(), "results of {}", self.name());
        results.into_iter().zip(values).for_each(|(old, &new)| old.replace_uses(new));
        self.erase();
    }

    /// The parameter types and the result type of an `llvm.func`.
    pub fn signature(self) -> (Vec<Type>, Option<Type>) {
        assert!(self.is(Kind::FUNC));
        self.attribute("function_type")
            .and_then(Attribute::as_type)
            .expect("a function has a type")
            .signature()
    }
}

impl Value {
    pub fn ty(self) -> Type {
        Type(unsafe { mlirValueGetType(self.0) })
    }

    pub fn set_type(self, ty: Type) {
        unsafe { mlirValueSetType(self.0, ty.0) }
    }

    /// `None` for a block's argument.
    pub fn definition(self) -> Option<Op> {
        unsafe { mlirValueIsAOpResult(self.0).then(|| Op(mlirOpResultGetOwner(self.0))) }
    }

    /// Its definition, if it is of that kind.
    pub fn defined_by(self, kind: impl AsRef<str>) -> Option<Op> {
        self.definition().filter(|op| op.is(&kind))
    }

    /// The block that it is defined in, or is an argument of.
    pub fn block(self) -> Option<Block> {
        match self.definition() {
            Some(op) => op.block(),
            None => Some(Block(unsafe { mlirBlockArgumentGetOwner(self.0) })),
        }
    }

    pub fn is_defined_inside(self, op: Op) -> bool {
        self.block().and_then(Block::parent).is_some_and(|parent| op.contains(parent))
    }

    /// Each user with the index of its operand.
    pub fn uses(self) -> Vec<(Op, usize)> {
        let live = |operand: MlirOpOperand| (!operand.ptr.is_null()).then_some(operand);
        unsafe {
            successors(live(mlirValueGetFirstUse(self.0)), |&operand| live(mlirOpOperandGetNextUse(operand)))
                .map(|operand| {
                    (Op(mlirOpOperandGetOwner(operand)), mlirOpOperandGetOperandNumber(operand) as usize)
                })
                .collect()
        }
    }

    pub fn users(self) -> Vec<Op> {
        self.uses().into_iter().map(|(op, _)| op).collect()
    }

    pub fn is_unused(self) -> bool {
        unsafe { mlirValueGetFirstUse(self.0).ptr.is_null() }
    }

    pub fn replace_uses(self, new: Value) {
        if self != new {
            unsafe { mlirValueReplaceAllUsesOfWith(self.0, new.0) }
        }
    }

    pub fn replace_uses_if(self, new: Value, chosen: impl Fn(Op) -> bool) {
        self.uses()
            .into_iter()
            .filter(|&(user, _)| chosen(user))
            .for_each(|(user, index)| user.set_operand(index, new));
    }

    /// The value of an integer constant.
    pub fn as_int(self) -> Option<i64> {
        self.defined_by(Kind::CONSTANT)?.attribute("value")?.as_int()
    }
}

impl Block {
    pub fn detached(arguments: &[Type]) -> Block {
        let locations = vec![Location::unknown().0; arguments.len()];
        Block(unsafe {
            mlirBlockCreate(arguments.len() as isize, arguments.as_ptr().cast(), locations.as_ptr())
        })
    }

    pub fn arguments(self) -> Vec<Value> {
        unsafe {
            (0..mlirBlockGetNumArguments(self.0)).map(|i| Value(mlirBlockGetArgument(self.0, i))).collect()
        }
    }

    pub fn argument(self, index: usize) -> Value {
        self.arguments()[index]
    }

    pub fn add_argument(self, ty: Type) -> Value {
        Value(unsafe { mlirBlockAddArgument(self.0, ty.0, Location::unknown().0) })
    }

    /// Gives the users of its arguments `values` instead, and removes the arguments.
    pub fn bind_arguments(self, values: &[Value]) {
        let arguments = self.arguments();
        assert_eq!(arguments.len(), values.len());
        for (index, (argument, &value)) in arguments.into_iter().zip(values).enumerate().rev() {
            argument.replace_uses(value);
            unsafe { mlirBlockEraseArgument(self.0, index as u32) };
        }
    }

    /// Nothing may use them.
    pub fn remove_first_arguments(self, count: usize) {
        assert!(self.arguments()[..count].iter().all(|argument| argument.is_unused()));
        (0..count).rev().for_each(|index| unsafe { mlirBlockEraseArgument(self.0, index as u32) });
    }

    pub fn first(self) -> Option<Op> {
        Op::non_null(unsafe { mlirBlockGetFirstOperation(self.0) })
    }

    pub fn ops(self) -> Vec<Op> {
        successors(self.first(), |op| op.next()).collect()
    }

    /// Its last operation, if that ends a block.
    pub fn terminator(self) -> Option<Op> {
        Op::non_null(unsafe { mlirBlockGetTerminator(self.0) })
    }

    pub fn region(self) -> Option<Region> {
        Region::non_null(unsafe { mlirBlockGetParentRegion(self.0) })
    }

    pub fn parent(self) -> Option<Op> {
        Op::non_null(unsafe { mlirBlockGetParentOperation(self.0) })
    }

    /// Each comes once for every branch that it has to this block.
    pub fn predecessors(self) -> Vec<Block> {
        unsafe {
            (0..mlirBlockGetNumPredecessors(self.0))
                .map(|i| Block(mlirBlockGetPredecessor(self.0, i)))
                .collect()
        }
    }

    /// Puts the detached block `next` behind this one.
    pub fn insert_after(self, next: Block) {
        assert!(next.region().is_none());
        let region = self.region().expect("the block is in a region");
        unsafe { mlirRegionInsertOwnedBlockAfter(region.0, self.0, next.0) }
    }

    /// Erases it with its operations. Nothing that stays may branch to it.
    pub fn erase(self) {
        self.ops().into_iter().for_each(Op::erase);
        if self.region().is_some() {
            unsafe { mlirBlockDetach(self.0) }
        }
    }

    /// A builder that appends to it.
    pub fn builder(self, location: Location) -> Builder {
        Builder::at_end(self, location)
    }
}

impl Region {
    pub fn entry(self) -> Option<Block> {
        Block::non_null(unsafe { mlirRegionGetFirstBlock(self.0) })
    }

    pub fn blocks(self) -> Vec<Block> {
        successors(self.entry(), |block| Block::non_null(unsafe { mlirBlockGetNextInRegion(block.0) }))
            .collect()
    }

    pub fn add_block(self, arguments: &[Type]) -> Block {
        let block = Block::detached(arguments);
        self.append(block);
        block
    }

    /// Moves `block` to the end of this region.
    pub fn append(self, block: Block) {
        unsafe {
            if block.region().is_some() {
                mlirBlockDetach(block.0);
            }
            mlirRegionAppendOwnedBlock(self.0, block.0)
        }
    }
}

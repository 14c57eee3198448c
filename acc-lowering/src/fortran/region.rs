//! Regions, temporaries, and the one place where scopes are cleaned up.

use crate::fortran::calls::argument::{copy_argument, describe_for_c};
use crate::fortran::calls::ieee::restore_ieee_state;
use crate::fortran::values::derived::Finalize;
use crate::fortran::values::derived::{destroy, release};
use crate::fortran::*;

/// Constant-size temporaries up to this many bytes go on the stack.
const LARGEST_STACK_TEMPORARY: i64 = 16 * 1024;
/// Arrays of at least this many bytes start on a cache line.
const SMALLEST_ALIGNED: i64 = 1024;
pub const CACHE_LINE: i64 = 64;

/// What must happen when control leaves a scope, whether at its end or by a jump.
#[derive(Clone)]
pub enum Cleanup {
    Free(Value),
    /// Finalises an object and deallocates its components.
    Destroy(Place, Finalize),
    /// Deallocates the allocatable with this descriptor, if it is allocated.
    Release {
        descriptor: Value,
        ty: Type,
        rank: u8,
    },
    CopyBack {
        to: Place,
        from: Place,
        needed: Value,
    },
    /// Gives a pointer or allocatable back to C with the header that C reads.
    ForC {
        descriptor: Value,
        ty: Type,
        holder: Holder,
    },
    /// Ends the closures of this list.
    Closures(Value),
    /// Raises the caller's flags again, and brings back the modes at this address.
    IeeeState {
        flags: Value,
        modes: Value,
    },
    /// Clears the byte that says that a procedure is running.
    Running(Value),
}

impl<'a> Lowering<'a> {
    /// Runs `body`, then frees the temporaries that it made.
    pub fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let depth = self.frame.cleanups.len();
        let result = body(self)?;
        self.clean_up_to(depth)?;
        self.frame.cleanups.truncate(depth);
        Ok(result)
    }

    pub fn defer(&mut self, cleanup: Cleanup) {
        self.frame.cleanups.push(cleanup);
    }

    /// Cancels the destruction of an object, if that is the last thing deferred, since its bytes move elsewhere.
    pub fn take_over(&mut self, object: &Place) -> bool {
        let destroys = |last: &mut Cleanup| matches!(last, Cleanup::Destroy(place, _) if place.address == object.address);
        self.frame.cleanups.pop_if(destroys).is_some()
    }

    pub fn clean_up_to(&mut self, depth: usize) -> Lowered<()> {
        for index in (depth..self.frame.cleanups.len()).rev() {
            match self.frame.cleanups[index].clone() {
                Cleanup::Free(address) => self.free(address),
                Cleanup::ForC { descriptor, ty, holder } => describe_for_c(self, descriptor, ty, holder)?,
                Cleanup::Closures(list) => self.run("accc_end_closures", &[list]),
                Cleanup::IeeeState { flags, modes } => restore_ieee_state(self, flags, modes),
                Cleanup::Running(mark) => self.b.store(self.b.zero(IrType::i8()), mark),
                Cleanup::Destroy(place, finalize) => destroy(self, &place, finalize)?,
                Cleanup::Release { descriptor, ty, rank } => {
                    release(self, descriptor, ty, rank, Finalize::Yes)?
                }
                Cleanup::CopyBack { to, from, needed } => copy_argument(self, needed, &to, &from, true)?,
            }
        }
        Ok(())
    }

    /// Runs `body` as a scope at the end of `block`. Gives its result and the position where it ended, for the
    /// terminator, and returns to the present position.
    pub fn inside<T>(
        &mut self,
        block: accc_ir::Block,
        body: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<(T, Builder)> {
        let outer = self.b;
        self.b = outer.within(block);
        let result = self.scoped(body)?;
        Ok((result, std::mem::replace(&mut self.b, outer)))
    }

    /// Like [`Self::inside`], for a block that has stack memory of its own.
    pub fn inside_with_stack<T>(
        &mut self,
        block: accc_ir::Block,
        body: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<(T, Builder)> {
        let outer = self.frame.stack.replace(block);
        let result = self.inside(block, body);
        self.frame.stack = outer;
        result
    }

    /// Defines a function, wherever lowering stands. `body` gets the arguments and gives the result.
    pub fn function(
        &mut self,
        name: &str,
        (parameters, result): (&[IrType], Option<IrType>),
        linkage: accc_ir::Linkage,
        body: impl FnOnce(&mut Self, &[Value]) -> Lowered<Option<Value>>,
    ) -> Lowered<accc_ir::Op> {
        let outer = (std::mem::take(&mut self.frame), self.b, self.span);
        self.b = self.b.located(self.b.location().in_scope(None));
        let (function, entry) = self.module.define(self.b.location(), name, parameters, result, linkage);
        let lowered = self.inside_with_stack(entry, |this| body(this, &entry.arguments()));
        (self.frame, self.b, self.span) = outer;
        let (value, end) = lowered?;
        end.ret(value);
        Ok(function)
    }

    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<()> {
        self.either(condition, then, |_| Ok(()))
    }

    /// Like [`Self::when`], for a branch that a later pass finds by `mark`, so it stays even if always taken.
    pub fn when_marked(
        &mut self,
        mark: &str,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        if condition.as_int() == Some(0) {
            return Ok(());
        }
        let (op, taken, otherwise) = self.b.open_if(condition, &[]);
        op.set_attribute(mark, Attribute::unit());
        self.b.within(otherwise).scf_yield(&[]);
        self.inside(taken, then)?.1.scf_yield(&[]);
        Ok(())
    }

    pub fn either(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Lowered<()>,
        otherwise: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        let none = |()| Vec::new();
        self.choose(condition, &[], |this| then(this).map(none), |this| otherwise(this).map(none)).map(drop)
    }

    /// The values, of these types, of one branch or the other. Each branch is a scope.
    pub fn choose(
        &mut self,
        condition: Value,
        types: &[IrType],
        then: impl FnOnce(&mut Self) -> Lowered<Vec<Value>>,
        otherwise: impl FnOnce(&mut Self) -> Lowered<Vec<Value>>,
    ) -> Lowered<Vec<Value>> {
        match condition.as_int() {
            Some(0) => return self.scoped(otherwise),
            Some(_) => return self.scoped(then),
            None => {}
        }
        let (op, first, second) = self.b.open_if(condition, types);
        let (values, end) = self.inside(first, then)?;
        end.scf_yield(&values);
        let (values, end) = self.inside(second, otherwise)?;
        end.scf_yield(&values);
        Ok(op.results())
    }

    /// What `then` computes if `condition` holds, and otherwise `fallback`.
    pub fn value_if(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Lowered<Value>,
        fallback: Value,
    ) -> Lowered<Value> {
        Ok(self.choose(condition, &[fallback.ty()], |this| Ok(vec![then(this)?]), |_| Ok(vec![fallback]))?[0])
    }

    /// Runs `body` where loops over elements must stay in order.
    pub fn sequentially<T>(&mut self, body: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let outer = std::mem::take(&mut self.frame.parallel);
        let result = body(self);
        self.frame.parallel = outer;
        result
    }

    fn stack_builder(&self) -> Builder {
        Builder::at_start(self.frame.stack.unwrap_or(self.b.block()), self.b.location())
    }

    /// Stack memory for one value.
    pub fn slot(&self, ty: IrType) -> Value {
        self.stack_builder().alloca(ty)
    }

    /// Stack memory that holds `value`.
    pub fn spill(&self, value: Value) -> Value {
        let slot = self.slot(value.ty());
        self.b.store(value, slot);
        slot
    }

    pub fn stack_bytes(&self, bytes: u64) -> Value {
        let b = self.stack_builder();
        let alignment = if bytes as i64 >= SMALLEST_ALIGNED { CACHE_LINE as u32 } else { 16 };
        b.alloca_many(IrType::array(IrType::i8(), bytes.max(1)), b.i64(1), Some(alignment))
    }

    /// Memory that lasts until the end of the scope.
    pub fn scratch(&mut self, bytes: Value) -> Lowered<Value> {
        if let Some(bytes @ 0..=LARGEST_STACK_TEMPORARY) = bytes.as_int() {
            return Ok(self.stack_bytes(bytes as u64));
        }
        let address = self.heap(bytes)?;
        self.defer(Cleanup::Free(address));
        Ok(address)
    }

    /// Null if there is not enough memory, but never for a size of zero.
    pub fn try_heap(&self, bytes: Value) -> Value {
        self.ask("malloc", &[self.b.max(bytes, self.b.i64(1))], IrType::ptr())
    }

    /// Like [`Self::try_heap`], with large blocks on a cache line.
    pub fn try_aligned_heap(&mut self, bytes: Value) -> Lowered<Value> {
        if self.frame.on_device {
            // In `kernels`, a bare `malloc` would be taken for that of a temporary, which the host makes and frees.
            let null = self.b.null();
            let (op, taken, otherwise) = self.b.open_if(self.b.bool(true), &[IrType::ptr()]);
            self.b.within(otherwise).scf_yield(&[null]);
            let (address, end) = self.inside(taken, |this| Ok(this.try_heap(bytes)))?;
            end.scf_yield(&[address]);
            return Ok(op.result());
        }
        if self.frame.procedure.is_some_and(|id| self.program[id].pure) {
            return Ok(self.try_heap(bytes));
        }
        let large = self.b.compare(IntTest::Ge, bytes, self.b.i64(SMALLEST_ALIGNED));
        let aligned = |this: &mut Self| {
            let b = this.b;
            let whole_lines = b.and(b.add(bytes, b.i64(CACHE_LINE - 1)), b.i64(-CACHE_LINE));
            Ok(vec![this.ask("aligned_alloc", &[b.i64(CACHE_LINE), whole_lines], IrType::ptr())])
        };
        Ok(self.choose(large, &[IrType::ptr()], aligned, |this| Ok(vec![this.try_heap(bytes)]))?[0])
    }

    pub fn heap(&mut self, bytes: Value) -> Lowered<Value> {
        let address = self.try_heap(bytes);
        self.fail_if(self.b.is_zero(address), "out of memory")?;
        Ok(address)
    }

    pub fn free(&self, address: Value) {
        self.run("free", &[address]);
    }
}

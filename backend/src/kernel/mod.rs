//! Compute regions become kernels: functions that hold nothing particular to a device.
//!
//! A kernel is an `llvm.func` whose arguments are 8-byte words. In it, and in device routines, private data is
//! `llvm.alloca`, atomics are LLVM's, sequential loops are `scf.for`, and every `acc.loop` is a [`Nest`]. What only a
//! device can supply is a call to a marker function. Objects carry this form to the final link, and `verify` states it.
//! Until it is outlined, a kernel is a [`Launch`]: a region in the host's code, beside its neighbours.

pub(crate) mod atomics;
pub(crate) mod compute;
pub(crate) mod estimate;
pub(crate) mod fusion;
pub(crate) mod launch;
pub(crate) mod loops;
pub(crate) mod neighbours;
mod nest;
pub(crate) mod order;
pub(crate) mod outline;
pub(crate) mod partials;
pub(crate) mod privates;
mod reduction;
pub(crate) mod routines;
pub(crate) mod scalars;
pub(crate) mod split;
mod split_notes;
pub(crate) mod tally;
pub(crate) mod verify;
pub(crate) mod work_arrays;

pub(crate) use launch::Launch;
pub(crate) use nest::{Gangs, Levels, Nest, Share, divide_up, for_each_index, product};
pub(crate) use reduction::{Operator, Reduction};

use crate::names::{Callee, mark, marker};
use accc_abi::{COPY_ALIGNMENT, Owner};
use accc_ir::{Attribute, Builder, Module, Op, Value};

/// Memory that the runtime supplies at each launch.
#[derive(Clone, Copy)]
pub(crate) struct Storage {
    pub(crate) owner: Owner,
    pub(crate) size: Size,
}

/// The bytes of one copy.
#[derive(Clone, Copy)]
pub(crate) enum Size {
    Fixed(i64),
    /// The kernel's argument of this index holds it.
    Argument(usize),
}

impl Size {
    /// `None` if `bytes` is neither a constant nor one of `arguments`.
    pub(crate) fn of(bytes: Value, arguments: &[Value]) -> Option<Size> {
        bytes
            .as_int()
            .map(Size::Fixed)
            .or_else(|| arguments.iter().position(|&word| word == bytes).map(Size::Argument))
    }

    pub(crate) fn of_alloca(alloca: Op, arguments: &[Value]) -> Option<Size> {
        let element = alloca.attribute("elem_type")?.as_type()?.size() as i64;
        match Size::of(alloca.operand(0), arguments)? {
            Size::Fixed(count) => Some(Size::Fixed(count * element)),
            argument => (element == 1).then_some(argument),
        }
    }

    pub(crate) fn value(self, b: Builder, arguments: &[Value]) -> Value {
        match self {
            Size::Fixed(bytes) => b.i64(bytes),
            Size::Argument(index) => arguments[index],
        }
    }

    fn fields(self) -> [i64; 2] {
        match self {
            Size::Fixed(bytes) => [-1, bytes],
            Size::Argument(index) => [index as i64, 0],
        }
    }
}

impl Storage {
    /// As the runtime's record.
    pub(crate) fn words(self, b: Builder) -> [Value; 3] {
        let [argument, bytes] = self.size.fields();
        [self.owner as i64, argument, bytes].map(|word| b.i64(word))
    }
}

/// The address of copy `index` in storage whose copies have `bytes` each.
pub(crate) fn copy_address(b: Builder, first: Value, bytes: Value, index: Value) -> Value {
    let stride = b.and(b.add(bytes, b.i64(COPY_ALIGNMENT - 1)), b.i64(-COPY_ALIGNMENT));
    b.offset(first, b.mul(index, stride))
}

/// The part of `array` that starts `offset` bytes in and has `bytes`: as values, or as a kernel's arguments.
#[derive(Clone, Copy)]
pub(crate) struct Tally<T> {
    pub(crate) array: T,
    pub(crate) offset: T,
    pub(crate) bytes: T,
}

/// A kernel's function, whose attributes say the rest.
#[derive(Clone, Copy)]
pub(crate) struct Kernel(pub(crate) Op);

impl Kernel {
    fn set_tallies(self, arguments: &[i64]) {
        self.0.set_attribute(mark::TALLIES, Attribute::dense_i64(arguments));
    }

    pub(crate) fn tallies(self) -> Vec<Tally<usize>> {
        let arguments = self.0.attribute(mark::TALLIES).map(Attribute::numbers).unwrap_or_default();
        arguments
            .chunks(3)
            .map(|at| Tally { array: at[0] as usize, offset: at[1] as usize, bytes: at[2] as usize })
            .collect()
    }

    pub(crate) fn all(module: &Module) -> Vec<Kernel> {
        module.op().body().ops().into_iter().filter(|op| op.has(mark::KERNEL)).map(Kernel).collect()
    }

    fn new(function: Op, partials: &[Size], gang_shape: &[i64]) -> Kernel {
        let fields: Vec<i64> = partials.iter().flat_map(|size| size.fields()).collect();
        function.set_attribute(mark::KERNEL, Attribute::dense_i64(&fields));
        function.set_attribute(mark::GANG_SHAPE, Attribute::dense_i64(gang_shape));
        Kernel(function)
    }

    pub(crate) fn name(self) -> &'static str {
        crate::rewrite::symbols::name(self.0)
    }

    pub(crate) fn finish_name(name: &str) -> String {
        format!("{name}_finish")
    }

    /// The function, with the same arguments, that folds the partial results after all gangs have run.
    pub(crate) fn finish(self, module: &Module) -> Option<Op> {
        module.symbol(&Kernel::finish_name(self.name())).filter(|_| !self.partials().is_empty())
    }

    /// The functions of all kernels and their finishes.
    pub(crate) fn entry_points(module: &Module) -> Vec<Op> {
        Kernel::all(module)
            .into_iter()
            .flat_map(|kernel| std::iter::once(kernel.0).chain(kernel.finish(module)))
            .collect()
    }

    pub(crate) fn partials(self) -> Vec<Storage> {
        let fields = self.0.attribute(mark::KERNEL).map(Attribute::numbers).unwrap_or_default();
        let size = |pair: &[i64]| usize::try_from(pair[0]).map_or(Size::Fixed(pair[1]), Size::Argument);
        fields.chunks(2).map(|pair| Storage { owner: Owner::Partials, size: size(pair) }).collect()
    }
}

/// Gives the markers in `function`, a kernel or its finish, their values, and returns the gangs' arrangement.
pub(crate) fn bind_gangs(function: Op, b: Builder, index: Value, count: Value, partials: &[Value]) -> Gangs {
    marker::GANG.calls_in(function).into_iter().for_each(|call| call.replace_with(&[index]));
    marker::GANGS.calls_in(function).into_iter().for_each(|call| call.replace_with(&[count]));
    for call in marker::PARTIALS.calls_in(function) {
        call.replace_with(&[partials[call.operand(0).as_int().unwrap_or_default() as usize]]);
    }
    let sizes = match function.attribute(mark::GANG_SHAPE).map(Attribute::numbers).as_deref() {
        Some(&[first, second]) => {
            let [first, second] = [first, second].map(|index| function.body().argument(index as usize));
            [first, second, b.div(count, b.mul(first, second))]
        }
        _ => [count, b.i64(1), b.i64(1)],
    };
    Gangs { index, sizes }
}

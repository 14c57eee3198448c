//! Kernels and device routines for CPU cores: a gang is a call on one thread, and its vector loops are SIMD.

mod columns;
mod independence;
mod loops;
mod share;
mod streaming;
mod strips;
mod subscripts;
mod tallies;
mod width;

pub(crate) use independence::annotate_independent_loops;

use crate::kernel::{Gangs, Kernel, Levels, Nest, Size, Storage, Tally, bind_gangs, routines};
use crate::rewrite::forward::forward_stores;
use crate::rewrite::inline::inline_calls;
use crate::rewrite::motion::{hoist_allocas, prologue, remove_dead_code};
use crate::rewrite::records::{site, static_record, store_words, word_address};
use crate::rewrite::symbols;
use accc_abi::Owner;
use accc_ir::{Attribute, Builder, Kind, Linkage, Module, Op, Type, Value};

/// Private arrays above this many bytes come from the runtime, not from a thread's stack.
const LARGEST_ON_STACK: i64 = 64 << 10;
/// Operations, in one loop.
const MOST_INLINED: usize = 8000;

/// With `tune`, loops are rearranged for speed.
pub(crate) fn lower(module: &Module, tune: bool) {
    for kernel in Kernel::all(module) {
        lower_kernel(module, kernel, tune);
    }
    for function in symbols::functions(module) {
        let nests = Nest::inside(function);
        if !nests.is_empty() {
            let b = prologue(function);
            let shares_with_caller = nests.iter().any(|nest| nest.levels().gang.is_some());
            loops::lower(
                function,
                if shares_with_caller { current_gang(module, b) } else { only_gang(b) },
                None,
            );
        }
        if tune {
            width::widen_if_costly(function);
            subscripts::widen(function);
        }
        hoist_allocas(function);
    }
}

fn only_gang(b: Builder) -> Gangs {
    Gangs { index: b.i64(0), sizes: [b.i64(1); 3] }
}

/// Where a kernel tells gang routines which gang runs them: the index, then each size less 1, so that zeros say
/// "the only gang" to a routine that the host calls.
fn current_gang_record(module: &Module, b: Builder) -> Value {
    const NAME: &str = "accc_current_gang";
    if module.symbol(NAME).is_none() {
        let global = module.global(b.location(), NAME, Type::array(Type::i8(), 32), Linkage::Weak, 8);
        global.set_attribute("value", Attribute::string([0; 32]));
        global.mark("thread_local_");
    }
    b.address_of(NAME)
}

fn current_gang(module: &Module, b: Builder) -> Gangs {
    let record = current_gang_record(module, b);
    let word = |index| b.load(Type::i64(), word_address(b, record, index));
    Gangs { index: word(0), sizes: [1, 2, 3].map(|index| b.add(word(index), b.i64(1))) }
}

fn lower_kernel(module: &Module, kernel: Kernel, tune: bool) {
    let function = kernel.0;
    let calls_gang_routine = routines::calls_gang_routine(module, function);
    let mut levels: Vec<Levels> = Nest::inside(function).into_iter().map(Nest::levels).collect();
    levels.extend(calls_gang_routine.then_some(Levels { gang: Some(1), ..Levels::default() }));

    if tune {
        width::widen(function);
        inline_into_vector_loops(module, function);
    }
    let mut storage = kernel.partials();
    let finish =
        kernel.finish(module).map(|finish| gang_function(module, finish, &mut storage, false, false));
    let run = gang_function(module, function, &mut storage, calls_gang_routine, tune);

    let b = accc_ir::Block::detached(&[]).builder(function.location());
    static_record(module, b, &kernel.record_name(), |b| {
        let words = [
            site(module, b),
            module.c_string(b, kernel.name()),
            b.i64(Levels::bits(&levels)),
            b.address_of(&run),
            finish.map_or_else(|| b.null(), |finish| b.address_of(&finish)),
            static_record(module, b, "storage", |b| {
                storage.iter().flat_map(|storage| storage.words(b)).collect()
            }),
            b.i64(storage.len() as i64),
            b.i64(0),
        ];
        debug_assert_eq!(8 * words.len(), size_of::<accc_abi::Kernel>());
        words.to_vec()
    });
}

/// A call would keep its loop scalar, and hide the routine's own loops.
fn inline_into_vector_loops(module: &Module, kernel: Op) {
    for nest in Nest::inside(kernel).into_iter().filter(|nest| nest.levels().vector) {
        let mut room = MOST_INLINED;
        inline_calls(module, nest.0, |routine| {
            let ops = routine.walk();
            let grows_stack = |op: &Op| op.is(Kind::ALLOCA) && op.operand(0).as_int().is_none();
            let is_fit = symbols::is_defined(routine)
                && !routine.has("no_inline")
                && !ops.iter().any(|op| grows_stack(op) || op.is(Kind::ACC_LOOP));
            let left = room.checked_sub(ops.len()).filter(|_| is_fit);
            left.map(|left| room = left).is_some()
        });
    }
    forward_stores(module, kernel);
    remove_dead_code(kernel);
}

/// Lowers `function`, and returns the name of the runtime's `GangFunction` that calls it. The two stay apart so
/// that what the arguments promise about aliasing reaches LLVM.
fn gang_function(
    module: &Module,
    function: Op,
    storage: &mut Vec<Storage>,
    announce_gang: bool,
    tune: bool,
) -> String {
    let (entry, arguments) = (function.body(), function.body().arguments());
    let b = prologue(function);
    let (gang, gangs) = (entry.add_argument(Type::i64()), entry.add_argument(Type::i64()));
    let mut memory: Vec<Value> = storage.iter().map(|_| entry.add_argument(Type::ptr())).collect();
    let position = bind_gangs(function, b, gang, gangs, &memory);
    if announce_gang {
        let (record, sizes) =
            (current_gang_record(module, b), position.sizes.map(|size| b.sub(size, b.i64(1))));
        store_words(b, record, &[&[gang], &sizes[..]].concat());
        let end = Builder::before(entry.terminator().expect("a kernel returns"));
        store_words(end, record, &[end.i64(0); 4]);
    }
    let mut own_copy = |size: Size| {
        let first = entry.add_argument(Type::ptr());
        storage.push(Storage { owner: Owner::Thread, size });
        memory.push(first);
        first
    };
    let mut shared = arguments.clone();
    for Tally { array, offset, bytes } in Kernel(function).tallies().into_iter().filter(|_| tune) {
        let tally = Tally { array: arguments[array], offset: arguments[offset], bytes: arguments[bytes] };
        let copy = own_copy(Size::Argument(bytes));
        tallies::privatise(module, function, b, tally, copy);
        shared.push(copy);
    }
    subscripts::widen(function);
    independence::note_shared_arguments(function, arguments.len());
    let mut promises = function.attribute("arg_attrs").map(Attribute::elements).unwrap_or_default();
    let promised =
        arguments.iter().zip(&promises).filter(|(_, promise)| **promise != Attribute::dictionary(&[]));
    let distinct: Vec<Value> = promised.map(|(&argument, _)| argument).collect();
    loops::lower(
        function,
        position,
        tune.then_some(&loops::Tuning { module, shared: &shared, distinct: &distinct }),
    );
    let mut private_arrays = Vec::new();
    for alloca in function.find_all(Kind::ALLOCA) {
        let is_small = |size: &Size| matches!(size, Size::Fixed(..=LARGEST_ON_STACK));
        let Some(size) = Size::of_alloca(alloca, &arguments).filter(|size| !is_small(size)) else { continue };
        private_arrays.push((alloca, own_copy(size)));
    }
    private_arrays.into_iter().for_each(|(alloca, address)| alloca.replace_with(&[address]));

    promises.resize(arguments.len() + 2, Attribute::dictionary(&[]));
    promises.resize(entry.arguments().len(), Attribute::parse("{llvm.noalias}"));
    let types: Vec<Type> = entry.arguments().into_iter().map(Value::ty).collect();
    function.set_attribute("arg_attrs", Attribute::array(&promises));
    function.set_attribute("function_type", Attribute::of_type(Type::function(&types, None)));

    // Inlined into its caller, it would be optimised twice.
    function.mark("no_inline");

    let name = format!("{}.gang", symbols::name(function));
    let parameters = [Type::ptr(), Type::ptr(), Type::i64(), Type::i64()];
    let (wrapper, caller) = module.define(function.location(), &name, &parameters, None, Linkage::Internal);
    width::copy(function, wrapper);
    let b = caller.builder(function.location());
    let load_all = |values: &[Value], record: Value| -> Vec<Value> {
        values
            .iter()
            .enumerate()
            .map(|(index, value)| b.load(value.ty(), word_address(b, record, index)))
            .collect()
    };
    let passed = [
        load_all(&arguments, caller.argument(0)),
        caller.arguments()[2..].to_vec(),
        load_all(&memory, caller.argument(1)),
    ];
    b.call(symbols::name(function), &passed.concat(), None);
    b.ret(None);
    name
}

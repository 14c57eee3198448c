//! The runtime's records, written as lists of 8-byte words.

use super::motion::function_start;
use crate::names::mark;
use accc_ir::{Attribute, Block, Builder, Kind, Linkage, Location, Module, Type, Value};
use std::hash::{DefaultHasher, Hash, Hasher};

/// The address of a new writable global that holds what `words` computes from constants and addresses.
pub(crate) fn static_record(
    module: &Module,
    b: Builder,
    stem: &str,
    words: impl FnOnce(Builder) -> Vec<Value>,
) -> Value {
    let initialiser = b.within(Block::detached(&[]));
    let words = words(initialiser);
    if words.is_empty() {
        return b.null();
    }
    let record = nested(initialiser, &words);
    initialiser.ret(Some(record));
    let name = module.unused_name(stem);
    module
        .global(b.location(), &name, record.ty(), Linkage::Internal, 8)
        .region(0)
        .append(initialiser.block());
    b.address_of(&name)
}

/// LLVM copies a constant for each member that is inserted, so a long list of words becomes a tree of short ones.
fn nested(b: Builder, words: &[Value]) -> Value {
    const WIDEST: usize = 64;
    if words.len() <= WIDEST {
        return b.structure(words);
    }
    nested(b, &words.chunks(WIDEST).map(|part| b.structure(part)).collect::<Vec<_>>())
}

/// The address of the `Site` of the builder's location.
pub(crate) fn site(module: &Module, b: Builder) -> Value {
    let (file, line, column) = b.location().position().unwrap_or(("unknown", 0, 0));
    let mut hasher = DefaultHasher::new();
    file.hash(&mut hasher);
    let name = format!("site.{:x}.{line}.{column}", hasher.finish());
    if module.symbol(&name).is_some() {
        return b.address_of(&name);
    }
    static_record(module, b, &name, |b| {
        vec![module.c_string(b, file), b.i64(line.into()), b.i64(column.into())]
    })
}

/// Room for `count` words in the frame of the function around `b`.
pub(crate) fn stack_words(b: Builder, count: usize) -> Value {
    let record = function_start(b).alloca(Type::array(Type::i64(), count as u64));
    record.definition().into_iter().for_each(|alloca| alloca.mark(mark::RECORD));
    record
}

pub(crate) fn word_address(b: Builder, record: Value, index: usize) -> Value {
    b.offset_by(record, 8 * index as i64)
}

pub(crate) fn store_words(b: Builder, record: Value, words: &[Value]) {
    for (index, &word) in words.iter().enumerate() {
        b.store(word, word_address(b, record, index));
    }
}

pub(crate) fn stack_record(b: Builder, words: &[Value]) -> Value {
    let record = stack_words(b, words.len());
    store_words(b, record, words);
    record
}

/// Adds a function that runs when the program or library is loaded.
pub(crate) fn constructor(module: &Module, location: Location, body: impl FnOnce(Builder)) {
    const LAST: i32 = 65535;
    let name = module.unused_name("constructor");
    let (_, entry) = module.define(location, &name, &[], None, Linkage::Internal);
    body(entry.builder(location));
    entry.builder(location).ret(None);
    module
        .builder(location)
        .op(Kind::GLOBAL_CTORS)
        .attribute("ctors", Attribute::array(&[Attribute::symbol(&name)]))
        .attribute("priorities", Attribute::array(&[Attribute::i32(LAST)]))
        .attribute("data", Attribute::parse("[#llvm.zero]"))
        .build();
}

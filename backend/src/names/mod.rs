//! What the back end's passes agree on: marks on operations, and the functions that generated code calls.
//! Objects carry both to the final link, so their spellings stay.

pub(crate) mod mark;
pub(crate) mod marker;

use accc_abi::entry::{Function, Word};
use accc_ir::{Builder, Kind, Module, Op, Type, Value};

/// Of the C library.
pub(crate) mod heap {
    accc_abi::functions! {
        MALLOC = "malloc"(bytes: i64) -> *mut u8;
        FREE = "free"(memory: *mut u8);
    }

    /// Whether it is the front end's request for huge pages, which uses no data.
    pub(crate) fn advises_pages(op: accc_ir::Op) -> bool {
        op.text("callee") == Some("pages.advise")
    }
}

/// Calls to a function whose signature a table gives.
pub(crate) trait Callee {
    fn call(self, module: &Module, b: Builder, arguments: &[Value]) -> Op;
    fn is_called_by(&self, op: Op) -> bool;
    fn calls_in(self, scope: Op) -> Vec<Op>;
}

fn ty(word: Word) -> Type {
    match word {
        Word::I32 => Type::i32(),
        Word::I64 => Type::i64(),
        Word::Address => Type::ptr(),
    }
}

impl Callee for Function {
    fn call(self, module: &Module, b: Builder, arguments: &[Value]) -> Op {
        let passed = arguments.iter().map(|argument| argument.ty());
        debug_assert!(passed.eq(self.parameters.iter().copied().map(ty)), "the arguments of {}", self.name);
        module.call(b, self.name, arguments, self.result.map(ty))
    }

    fn is_called_by(&self, op: Op) -> bool {
        op.is(Kind::CALL) && op.text("callee") == Some(self.name)
    }

    fn calls_in(self, scope: Op) -> Vec<Op> {
        scope.walk().into_iter().filter(|&op| self.is_called_by(op)).collect()
    }
}

//! `declare`: data that is on the device for as long as a procedure runs, or the program.

use super::Directive;
use super::clauses::Clauses;
use crate::names::Callee;
use crate::rewrite::motion::splice;
use crate::rewrite::records::{constructor, site, static_record, store_words};
use accc_abi::entry;
use accc_ir::{Builder, Error, Kind, Module, Op, Value};

pub(super) fn lower_procedure_data(module: &Module, directive: &Directive) -> Result<(), Error> {
    let mut clauses = Clauses::read(directive)?;
    clauses.enter(module, directive);
    for exit in directive.op.results().into_iter().flat_map(Value::users) {
        clauses.exit(module, Builder::before(exit), directive);
        exit.erase();
    }
    Ok(())
}

/// Turns each `acc.global_ctor` into a constructor that registers its data.
pub(crate) fn lower_module_data(module: &Module, has_device_code: bool) -> Result<(), Error> {
    for op in module.op().body().ops() {
        if op.is(Kind::ACC_GLOBAL_CTOR) && has_device_code {
            let mut outcome = Ok(());
            let directives = op.find_all(Kind::ACC_DECLARE_ENTER);
            constructor(module, op.location(), |b| {
                splice(op.body(), &[], b);
                outcome = directives.into_iter().try_for_each(|directive| register(module, directive));
            });
            outcome?;
        }
        if op.is(Kind::ACC_GLOBAL_CTOR) || op.is(Kind::ACC_GLOBAL_DTOR) {
            op.erase();
        }
    }
    Ok(())
}

fn register(module: &Module, directive: Op) -> Result<(), Error> {
    let b = Builder::before(directive);
    let lasting = |words: Vec<Value>| {
        let room = static_record(module, b, "declared", |b| vec![b.i64(0); words.len()]);
        store_words(b, room, &words);
        room
    };
    let clauses = Clauses::of(directive)?.list;
    if !clauses.is_empty() {
        let records = lasting(clauses.iter().flat_map(|clause| clause.words(module, b, lasting)).collect());
        entry::DECLARE.call(module, b, &[site(module, b), records, b.i64(clauses.len() as i64)]);
    }
    directive.erase();
    Ok(())
}

//! Information for debuggers.
//!
//! In optimised code it rides on locations alone, so the passes see the same operations with it and without. At `-O0`
//! the notes of the acc IR stay, and keep alive what they show. LLVM's metadata is made last, for the functions that
//! there are by then.

mod attach;
mod labels;
mod metadata;
mod slots;
mod types;
mod units;
mod writer;

pub(crate) use attach::{CARRIER, attach};
pub(crate) use slots::keep_in_slots;
pub(crate) use units::{Units, carry};
pub(crate) use writer::Style;

use crate::Options;
use crate::rewrite::{notes, symbols};
use accc_ir::debug::{Procedure, Scope, ScopeKind, UNIT, Unit};
use accc_ir::{Error, Module};

/// Before any other pass.
pub(crate) fn prepare(module: &Module, options: &Options) -> Result<(), Error> {
    match (module.op().attribute(UNIT), options.line_tables) {
        (None, false) => {}
        (None, true) => describe_functions(module),
        (Some(_), false) => {
            module.op().remove_attribute(UNIT);
            notes::remove_all(module.op());
        }
        (Some(text), true) => {
            let damaged = || Error::at(module.op().location(), format!("the module's `{UNIT}` is damaged"));
            let unit = Unit::read(text).ok_or_else(damaged)?;
            if options.optimisation > 0 {
                labels::replace_notes(module, &unit);
            }
        }
    }
    Ok(())
}

/// Gives acc IR that was written without `-g` a scope for each function.
fn describe_functions(module: &Module) {
    let (file, ..) = module.op().location().position().unwrap_or_default();
    let functions = symbols::functions(module);
    let names: String = functions.iter().copied().map(symbols::name).collect();
    let mut unit = Unit::new(crate::carry::identity(names.as_bytes()) as u32, file, false);
    for function in functions {
        let Some((file, line, _)) = function.location().position() else { continue };
        let (name, position) = (symbols::name(function), unit.position(file, line));
        let procedure = Procedure { name: name.into(), symbol: name.into(), ..Procedure::default() };
        let scope = unit.add_scope(Scope { position, kind: ScopeKind::Procedure(procedure) });
        function.walk().into_iter().for_each(|op| op.set_location(op.location().in_scope(Some(scope))));
    }
    module.op().set_attribute(UNIT, unit.attribute());
}

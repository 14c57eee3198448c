//! The public names of a module.

use std::collections::BTreeMap;

use super::items::Translator;
use super::symbol::Symbol;
use super::text::Node;
use crate::interface::Export;
use crate::interface::value::{INTRINSIC, Key};

/// What a name is in one of accc's own modules, if it is there: whether a symbol, and whether a generic.
pub type BuiltIn<'b> = dyn FnMut(&str, &str) -> (bool, bool) + 'b;

/// In the order of the file's lists. Each comparison has a second for its older spelling, and `=` is assignment.
const OPERATORS: &str = "+ - + - * / ** // .and. .or. .eqv. .neqv. == /= > >= < <= == /= > >= < <= .not. =";

/// accc's counterpart of a module that comes with gfortran.
fn counterpart(module: &str) -> Option<&str> {
    match module {
        "__iso_c_binding" => Some("iso_c_binding"),
        "iso_fortran_env" | "ieee_arithmetic" | "ieee_exceptions" | "ieee_features" => Some(module),
        "omp_lib" | "omp_lib_kinds" => Some("omp_lib"),
        "openacc" | "openacc_kinds" | "openacc_internal" => Some("openacc"),
        _ => None,
    }
}

pub fn built_in_key(module: &str, name: &str) -> Key {
    Key::new(&format!("{INTRINSIC}{module}"), name)
}

struct Exports<'x, 't> {
    translator: &'x mut Translator<'t>,
    all: BTreeMap<String, Export>,
}

pub fn exports<'t>(
    translator: &mut Translator<'t>,
    [operators, defined_operators, generics, names]: [&'t [Node<'t>]; 4],
    built_in: &mut BuiltIn,
) -> Option<Vec<Export>> {
    let mut exports = Exports { translator, all: BTreeMap::new() };
    for (operator, specifics) in OPERATORS.split(' ').zip(operators) {
        let name = if operator == "=" { "assignment(=)".into() } else { format!("operator({operator})") };
        exports.add_generic(name, specifics.list()?)?;
    }
    for generic in defined_operators {
        let [name, _, specifics @ ..] = generic.list()? else { return None };
        exports.add_generic(format!("operator(.{}.)", name.quoted()?), specifics)?;
    }
    for generic in generics {
        let [name, module, specifics @ ..] = generic.list()? else { return None };
        let name = match name.quoted()?.strip_prefix("_dtio_").and_then(|it| it.split_once('_')) {
            Some((form, verb)) => format!("{verb}({form})"),
            None => name.quoted()?.into(),
        };
        if let Some(module) = counterpart(module.quoted()?) {
            exports.add_built_in(&name, module, &name, built_in);
        }
        exports.add_generic(name, specifics)?;
    }
    for entry in names.chunks(3) {
        let [name, ambiguous, number] = entry else { return None };
        let (name, number) = (name.quoted()?.to_ascii_lowercase(), number.number()?);
        let symbol = exports.translator.symbol(number)?;
        if !is_nameable(&name, &symbol) {
            continue;
        }
        if let Some(module) = counterpart(symbol.module) {
            exports.add_built_in(&name, module, &symbol.name.to_ascii_lowercase(), built_in);
        } else if !symbol.is_only_generic() {
            let item = exports.translator.item(number)?;
            let export = exports.named(name);
            export.is_ambiguous = ambiguous.number::<u8>()? != 0 && export.specifics.is_none();
            export.item = Some(item);
        }
    }
    Some(exports.all.into_values().collect())
}

/// The table also has the names of modules, of the intrinsics that declarations call, and gfortran's own.
fn is_nameable(name: &str, symbol: &Symbol) -> bool {
    let flavors = ["VARIABLE", "PARAMETER", "NAMELIST"];
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && symbol.module != "(intrinsic)"
        && (symbol.is_type() || symbol.is_procedure() || flavors.contains(&symbol.attributes.flavor))
}

impl Exports<'_, '_> {
    fn named(&mut self, name: String) -> &mut Export {
        let blank = Export {
            name: name.clone(),
            item: None,
            specifics: None,
            is_ambiguous: false,
            is_private: false,
        };
        self.all.entry(name).or_insert(blank)
    }

    fn add_specific(&mut self, name: String, key: Key) {
        let known = self.named(name).specifics.get_or_insert_default();
        known.extend((!known.contains(&key)).then_some(key));
    }

    /// A type is among the specifics of its name.
    fn add_generic(&mut self, name: String, specifics: &[Node]) -> Option<()> {
        for number in specifics {
            let symbol = self.translator.symbol(number.number()?)?;
            if symbol.is_procedure()
                && !symbol.attributes.has("INTRINSIC")
                && counterpart(symbol.module).is_none()
            {
                let key = self.translator.item(number.number()?)?;
                self.add_specific(name.clone(), key);
            }
        }
        Some(())
    }

    /// A program that also uses that module itself must find the name to mean one thing.
    fn add_built_in(&mut self, local: &str, module: &str, name: &str, built_in: &mut BuiltIn) {
        let (is_symbol, is_generic) = built_in(module, name);
        if is_symbol {
            self.named(local.into()).item = Some(built_in_key(module, name));
        }
        if is_generic {
            self.add_specific(local.into(), built_in_key(module, name));
        }
    }
}

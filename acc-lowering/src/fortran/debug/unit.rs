//! What is known of a file before its code is lowered: its modules and procedures, with their static data.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use accc_frontend::source::{SourceMap, Span};
use accc_frontend::tree::{Entity, ProcId, Program, Storage, Type, Value, VarId};
use accc_ir::Attribute;
use accc_ir::debug::{self, Contents, Id, Import, Position, Scope, ScopeKind, Static, Unit};

use super::types::Types;
use crate::Detail;

/// Larger named constants are left out.
const LARGEST_CONSTANT: u64 = 64 << 10;

pub struct Description<'a> {
    program: &'a Program,
    sources: &'a SourceMap,
    pub(super) detail: Detail,
    pub(super) unit: Unit,
    pub(super) types: Types,
    procedures: HashMap<ProcId, Id>,
}

impl<'a> Description<'a> {
    pub fn new(program: &'a Program, sources: &'a SourceMap, detail: Detail) -> Self {
        let file = sources.location(Span::default()).file;
        // One file may be compiled twice for a program, but not to the same symbols.
        let mut hasher = DefaultHasher::new();
        (file, sources.files().first().map(|it| &it.text)).hash(&mut hasher);
        program.procedures.values().for_each(|it| it.link_name.hash(&mut hasher));
        let unit = Unit::new(hasher.finish() as u32, file, detail > Detail::Lines);
        let (types, procedures) = Default::default();
        let mut this = Description { program, sources, detail, unit, types, procedures };
        for module in program.names.modules.iter().filter(|_| detail > Detail::Lines) {
            let (position, statics) =
                (this.position(module.span), this.statics(&module.variables, &module.constants));
            this.unit.modules.push(debug::Module { name: module.name.clone(), position, statics });
        }
        this
    }

    pub fn finish(self) -> Attribute {
        Unit { types: self.types.list, ..self.unit }.attribute()
    }

    pub(super) fn position(&mut self, span: Span) -> Position {
        let place = self.sources.location(span);
        self.unit.position(place.file, place.line)
    }

    pub(super) fn add_scope(&mut self, span: Span, kind: ScopeKind) -> Id {
        let position = self.position(span);
        self.unit.add_scope(Scope { position, kind })
    }

    /// Its scope. The compiler's own procedures have none.
    pub(super) fn procedure(&mut self, id: ProcId) -> Option<Id> {
        if let Some(&known) = self.procedures.get(&id) {
            return Some(known);
        }
        let program = self.program;
        let (procedure, names) = (&program[id], program.names.procedures.get(&id)?);
        let is_main = program.main == Some(id);
        let mut described = debug::Procedure {
            name: if procedure.name.is_empty() { "main" } else { &procedure.name }.into(),
            symbol: procedure.link_name.clone(),
            module: names.module.clone(),
            host: procedure.host.and_then(|host| self.procedure(host)).map(|it| it.index),
            is_main,
            ..Default::default()
        };
        if self.detail > Detail::Lines {
            let result =
                procedure.result.map(|it| &program[it]).filter(|it| it.rank() == 0 && !it.is_descriptor());
            let is_number =
                |ty: &Type| matches!(ty, Type::Integer(..=8) | Type::Logical(_) | Type::Real(..=8));
            described.result =
                result.map(|it| it.ty).filter(is_number).map(|it| self.types.element(program, it));
            described.statics = self.statics(&procedure.body.as_ref()?.variables, &names.constants);
            for used in &names.used {
                let (module, names) = (used.name.clone(), used.names.clone());
                described.imports.push(Import { module, is_whole: used.is_whole, names });
            }
        }
        let scope = self.add_scope(procedure.span, ScopeKind::Procedure(described));
        self.procedures.insert(id, scope);
        Some(scope)
    }

    fn statics(&mut self, variables: &[VarId], constants: &[(Entity, Value)]) -> Vec<Static> {
        let program = self.program;
        let named = variables.iter().filter(|id| program.names.variables.contains(id));
        let variables = named.filter_map(|&id| Some((&program[id].entity, global(program, id)?)));
        let constants = constants.iter().filter_map(|(entity, value)| {
            let size = program.entity_layout(entity)?.size;
            let mut bytes = vec![0; (size <= LARGEST_CONSTANT).then_some(size)? as usize];
            program.store_value(value, entity.ty, &mut bytes, &mut |_, _, _| {});
            Some((entity, Contents::Bytes(bytes)))
        });
        let describe = |(entity, contents): (&Entity, Contents)| Static {
            name: entity.name.clone(),
            position: self.position(entity.span),
            ty: self.types.entity(program, entity),
            contents,
        };
        variables.chain(constants).map(describe).collect()
    }
}

/// `None` unless the variable has a fixed address.
pub(super) fn global(program: &Program, id: VarId) -> Option<Contents> {
    match program[id].storage {
        Storage::Static { ref link_name, .. } => {
            Some(Contents::Global { symbol: link_name.clone(), offset: 0, common: None })
        }
        Storage::Block { block, offset } => {
            let (symbol, is_common) = (&program[block].link_name, program[block].common);
            let name = symbol.strip_suffix('_').filter(|it| !it.ends_with('_')).unwrap_or(symbol);
            Some(Contents::Global { symbol: symbol.clone(), offset, common: is_common.then(|| name.into()) })
        }
        _ => None,
    }
}

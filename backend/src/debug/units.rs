//! The descriptions of the source files that a module has code of.

use crate::names::mark;
use accc_ir::debug::{Id, Procedure, Scope, ScopeKind, UNIT, Unit, Variable};
use accc_ir::{Attribute, Location, Module};
use std::collections::{BTreeMap, HashSet};

pub(crate) struct Units {
    all: BTreeMap<u32, Unit>,
    /// The one whose object the module becomes.
    own: Option<u32>,
}

/// Each unit's identity and text.
fn texts(module: &Module) -> Vec<(u32, Attribute)> {
    let own = module.op().attribute(UNIT).and_then(|text| Some((Unit::read(text)?.identity, text)));
    let carried = module.op().attribute(mark::CARRIED_UNITS).map(Attribute::elements).unwrap_or_default();
    own.into_iter()
        .chain(carried.chunks_exact(2).filter_map(|it| Some((it[0].as_int()? as u32, it[1]))))
        .collect()
}

/// Gives `to` those of `from`'s units that `code`'s locations refer to.
pub(crate) fn carry(from: &Module, code: &Module, to: &Module) {
    let mut offered = texts(from);
    if offered.is_empty() {
        return;
    }
    let frames = code.op().walk().into_iter().flat_map(|op| op.location().frames());
    let wanted: HashSet<u32> = frames.filter_map(|it| Some(it.scope()?.unit)).collect();
    offered.retain(|(identity, _)| wanted.contains(identity));
    let all: BTreeMap<u32, Attribute> = texts(to).into_iter().chain(offered).collect();
    let pairs = all.into_iter().flat_map(|(identity, text)| [Attribute::i64(identity.into()), text]);
    to.op().set_attribute(mark::CARRIED_UNITS, Attribute::array(&pairs.collect::<Vec<_>>()));
}

impl Units {
    /// `None` if it has no information for a debugger.
    pub(crate) fn of(module: &Module) -> Option<Units> {
        let texts = texts(module);
        let own = texts.first().filter(|_| module.op().has(UNIT)).map(|it| it.0);
        let all: BTreeMap<_, _> =
            texts.into_iter().filter_map(|it| Some((it.0, Unit::read(it.1)?))).collect();
        (!all.is_empty()).then_some(Units { all, own })
    }

    pub(super) fn own(&self) -> Option<&Unit> {
        self.all.get(&self.own?)
    }

    pub(super) fn unit(&self, identity: u32) -> &Unit {
        &self.all[&identity]
    }

    pub(super) fn scope(&self, id: Id) -> Option<&Scope> {
        self.all.get(&id.unit)?.scopes.get(id.index)
    }

    pub(super) fn variable(&self, id: Id) -> Option<&Variable> {
        self.all.get(&id.unit)?.variables.get(id.index)
    }

    /// The one that a scope is, or lies in.
    pub(super) fn procedure(&self, scope: Id) -> Option<(Id, &Procedure)> {
        match &self.scope(scope)?.kind {
            ScopeKind::Procedure(procedure) => Some((scope, procedure)),
            &(ScopeKind::Block { parent } | ScopeKind::Region { parent }) => {
                self.procedure(Id { index: parent, ..scope })
            }
        }
    }

    /// Whether a function is in the scope from its start: that of a procedure, a compute region, or the region's variables.
    pub(super) fn starts_function(&self, id: Id) -> bool {
        match self.scope(id).map(|it| &it.kind) {
            Some(&ScopeKind::Block { parent }) => {
                matches!(
                    self.scope(Id { index: parent, ..id }),
                    Some(Scope { kind: ScopeKind::Region { .. }, .. })
                )
            }
            kind => kind.is_some(),
        }
    }

    /// If the scope lies in a compute region: the place of its directive, and the scope around that.
    pub(super) fn directive(&self, id: Id) -> Option<(Location, Id)> {
        let Scope { position, kind } = self.scope(id)?;
        match *kind {
            ScopeKind::Procedure(_) => None,
            ScopeKind::Block { parent } => self.directive(Id { index: parent, ..id }),
            ScopeKind::Region { parent } => {
                let file = &self.unit(id.unit).files[position.file];
                Some((Location::new(file, position.line, 0), Id { index: parent, ..id }))
            }
        }
    }

    /// The variables of each scope.
    pub(super) fn members(&self) -> BTreeMap<Id, Vec<Id>> {
        let mut members: BTreeMap<Id, Vec<Id>> = BTreeMap::new();
        for (&unit, described) in &self.all {
            for (index, variable) in described.variables.iter().enumerate() {
                members.entry(Id { unit, index: variable.scope }).or_default().push(Id { unit, index });
            }
        }
        members
    }
}

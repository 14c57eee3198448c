//! Tells the runtime where the descriptors lie that device code may change, so that the host's can follow them.

use std::collections::{BTreeSet, HashMap};

use accc_abi::{HolderKind, entry};
use accc_frontend::analysis::holds_descriptors;

use super::*;
use crate::fortran::Holder;
use crate::fortran::values::descriptor::descriptor_for;

/// The words of an `accc_abi::Holder`.
type Row = [i64; 5];

/// The rows of some types, each of which is written once.
struct Table<'a> {
    program: &'a Program,
    rows: Vec<Row>,
    starts: HashMap<TypeId, usize>,
    /// A polymorphic component counts as any other pointer or allocatable.
    ignores_classes: bool,
}

impl Table<'_> {
    /// Adds the rows of entities at these offsets, then those of their types.
    fn add(&mut self, entities: &[(&Entity, u64)]) {
        let (program, start) = (self.program, self.rows.len());
        let held: Vec<_> = entities
            .iter()
            .filter(|(it, _)| it.is_descriptor() || holds_descriptors(program, it.ty))
            .collect();
        self.rows.resize(start + held.len() + 1, [HolderKind::End as i64; 5]);
        for (row, &&(entity, offset)) in (start..).zip(&held) {
            let kind = match entity {
                _ if !entity.is_descriptor() => HolderKind::Objects,
                _ if entity.ty.is_polymorphic() && !self.ignores_classes => HolderKind::Polymorphic,
                Entity { pointer: true, .. } => HolderKind::Pointer,
                _ => HolderKind::Allocatable,
            };
            // The last word of a descriptor is not the data's.
            let bytes = match kind {
                HolderKind::Objects => program.layout(entity.ty).map_or(0, |it| it.size),
                _ => descriptor_size(entity.rank()) - 8,
            };
            let count = program.constant_size(&entity.shape).unwrap_or(1);
            let inner = entity
                .ty
                .derived()
                .filter(|_| holds_descriptors(program, entity.ty))
                .map_or(-1, |id| self.of_type(id) as i64);
            self.rows[row] = [kind as i64, offset as i64, bytes as i64, count as i64, inner];
        }
    }

    fn of_type(&mut self, id: TypeId) -> usize {
        if !self.starts.contains_key(&id) {
            let program = self.program;
            self.starts.insert(id, self.rows.len());
            let components = program[id].components.iter().map(|it| &it.entity);
            self.add(&components.zip(program.component_offsets(id).0).collect::<Vec<_>>());
        }
        self.starts[&id]
    }
}

/// The address of a table, and the number of its rows.
fn written(this: &Lowering, fill: &dyn Fn(&mut Table)) -> (Value, Value) {
    let mut table =
        Table { program: this.program, rows: Vec::new(), starts: HashMap::new(), ignores_classes: false };
    fill(&mut table);
    let bytes: Vec<u8> = table.rows.iter().flatten().flat_map(|word| word.to_le_bytes()).collect();
    (this.module.constant(this.b, &bytes), this.b.i64(table.rows.len() as i64))
}

/// The table of a derived type.
pub(super) fn holders(this: &Lowering, ty: Type) -> (Value, Value) {
    written(this, &|table| _ = ty.derived().map(|id| table.of_type(id)))
}

/// The same for a reader that only follows allocatables, whatever their dynamic type.
pub(super) fn plain_holders(this: &Lowering, ty: Type) -> (Value, Value) {
    written(this, &|table| {
        table.ignores_classes = true;
        _ = ty.derived().map(|id| table.of_type(id));
    })
}

/// Calls `entry_point` for the descriptors in a variable's data and, if it is given, for its own `descriptor`.
fn list(this: &Lowering, entry_point: &str, id: VarId, data: &Place, descriptor: Option<Value>) {
    let (program, b) = (this.program, this.b);
    let tell = |objects: &Place, fill: &dyn Fn(&mut Table)| {
        let (holders, rows) = written(this, fill);
        let (name, objects) =
            (this.module.c_string(b, &program[id].name), descriptor_for(this, objects, Holder::Other));
        this.run(entry_point, &[name, objects, holders, rows]);
    };
    if let Some(descriptor) = descriptor {
        let bytes = b.i64(descriptor_size(program[id].rank()) as i64);
        tell(&Place::scalar(Type::Assumed, descriptor, bytes), &|table| {
            table.add(&[(&program[id].entity, 0)])
        });
    } else if let Some(ty) = data.ty.derived().filter(|_| holds_descriptors(program, data.ty)) {
        tell(data, &|table| _ = table.of_type(ty));
    }
}

/// Starts to watch these variables, each with its descriptor if the region uses that in place.
pub(super) fn begin<'p>(this: &Lowering, variables: impl Iterator<Item = (VarId, &'p Place, Option<Value>)>) {
    variables.for_each(|(id, data, descriptor)| list(this, entry::WATCH.name, id, data, descriptor));
    this.run(entry::WATCH_BEGIN.name, &this.source_position());
}

pub(super) fn end(this: &Lowering) {
    this.run(entry::WATCH_END.name, &this.source_position());
}

/// A region may reach a routine of this file without knowing what it does.
pub(super) fn register_statics(this: &mut Lowering) -> Lowered<()> {
    let program = this.program;
    let routines =
        program.procedures.iter().filter(|(id, it)| it.body.is_some() && program.runs_on_device(*id));
    let mut changed = BTreeSet::new();
    for effects in routines.filter_map(|(_, it)| it.effects.as_ref()) {
        let is_indirect = effects.beyond.iter().any(|(_, mode)| *mode == Mode::Associate);
        let may_change = |&&(id, mode): &&(VarId, Mode)| {
            mode == Mode::Associate || is_indirect && holds_descriptors(program, program[id].ty)
        };
        changed.extend(effects.variables.iter().filter(may_change).map(|it| it.0));
    }
    changed.retain(|&id| matches!(program[id].storage, Storage::Static { .. } | Storage::Block { .. }));
    changed.into_iter().try_for_each(|id| {
        declare::at_start(this, &format!("watch.{}", program[id].name), |this| {
            let data = this.variable(id)?;
            list(this, entry::WATCH_STATIC.name, id, &data, data.descriptor);
            Ok(())
        })
    })
}

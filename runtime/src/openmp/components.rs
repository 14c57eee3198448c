//! `target update` of a structure also updates those of its allocatable components that are present.

use std::ffi::c_char;

use accc_abi::clause_flags::{IF_PRESENT, IMPLICIT};
use accc_abi::{Action, Holder, HolderKind};

use crate::accelerator::{Clause, Queue};
use crate::descriptor::Descriptor;
use crate::error::or_exit;
use crate::records::{Place, Text, list};
use crate::section::{Plane, Section};
use crate::selection::current;

/// The data of all allocatable components, at any depth.
fn components(objects: Section, holders: &[Holder]) -> Vec<Section> {
    let (name, mut pending, mut found) = (objects.name, vec![(objects, 0)], Vec::new());
    while let Some((section, first)) = pending.pop() {
        let runs = section.planes().into_iter().flat_map(Plane::runs);
        for object in runs.flat_map(|run| run.step_by(section.element_bytes)) {
            for holder in holders[first..].iter().take_while(|it| it.kind != HolderKind::End) {
                let address = object + holder.offset as usize;
                let inner = match holder.kind {
                    HolderKind::Objects => Section::row(name, address, holder.bytes as usize, holder.count),
                    HolderKind::Allocatable => Descriptor(address as *const _).section(name),
                    _ => continue,
                };
                if inner.span().is_some() {
                    found.extend((holder.kind == HolderKind::Allocatable).then(|| inner.clone()));
                    pending.extend(usize::try_from(holder.inner).map(|first| (inner, first)));
                }
            }
        }
    }
    found
}

#[unsafe(no_mangle)]
extern "C" fn accc_update_components(
    file: *const c_char,
    line: i32,
    name: *const c_char,
    data: Descriptor,
    holders: *const Holder,
    rows: i64,
    to_host: i64,
) {
    let Some(accelerator) = current().accelerator else { return };
    let action = if to_host == 0 { Action::UpdateDevice } else { Action::UpdateHost };
    let sections = components(data.section(Text::new(name)), list(holders, rows)).into_iter();
    let clauses: Vec<_> = sections.map(|it| Clause::new(action, IF_PRESENT | IMPLICIT, it, None)).collect();
    let place = Place::line(file, line);
    or_exit(place, || accelerator.with(place, |context| context.update(Queue::Sync, &clauses)));
}

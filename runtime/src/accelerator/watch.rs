//! Descriptors in mapped data that device code may change. The host's then follow, or the program stops.

use std::collections::{HashMap, HashSet};

use accc_abi::{Holder, HolderKind};

use super::{Context, Queue};
use crate::descriptor::Descriptor;
use crate::device::{Direction, Transfer};
use crate::error::{Result, error};
use crate::managed;
use crate::records::{Text, list};
use crate::section::{Plane, Section};

/// Descriptors that are no further apart are read in one copy.
const WIDEST_GAP: usize = 4096;

/// Objects of one type. That is described by the holders from `first` on, up to an [`HolderKind::End`].
#[derive(Clone)]
pub(crate) struct Objects {
    pub(crate) section: Section,
    pub(crate) holders: &'static [Holder],
    pub(crate) first: usize,
}

/// A descriptor, and what its copy on the device held before.
struct Slot {
    name: Text,
    address: usize,
    kind: HolderKind,
    before: Vec<u8>,
}

pub(crate) struct Watch(Vec<Slot>);

fn base(descriptor: &[u8]) -> usize {
    descriptor.first_chunk().map_or(0, |&bytes| usize::from_ne_bytes(bytes))
}

impl Context {
    /// Finds the descriptors in the objects, and in all that is attached to them.
    pub(crate) fn watch(&mut self, mut pending: Vec<Objects>) -> Result<Watch> {
        let (mut slots, mut seen) = (Vec::new(), HashSet::new());
        while let Some(Objects { mut section, holders, first }) = pending.pop() {
            // An assumed size goes as far as its mapping.
            if let Some(last) = section.dimensions.last_mut().filter(|last| last.count == -1) {
                let end = self.table.overlapping(&(section.base..usize::MAX)).map(|it| it.host.end).min();
                last.count =
                    end.map_or(0, |end| (end - section.base).div_ceil(last.stride.max(1) as usize) as i64);
            }
            let name = section.name;
            let runs = section.planes().into_iter().flat_map(Plane::runs);
            let present = runs
                .filter(|run| self.table.overlapping(run).next().is_some() || managed::is_shared(run.start));
            for object in present.flat_map(|run| run.step_by(section.element_bytes)) {
                for holder in holders[first..].iter().take_while(|it| it.kind != HolderKind::End) {
                    let (address, bytes) = (object + holder.offset as usize, holder.bytes as usize);
                    let mut enter = |section| {
                        pending.extend(usize::try_from(holder.inner).map(|first| Objects {
                            section,
                            holders,
                            first,
                        }));
                    };
                    if holder.kind == HolderKind::Objects {
                        enter(Section::row(name, address, bytes, holder.count));
                        continue;
                    }
                    let parent =
                        self.table.containing(address).filter(|it| it.covers(&(address..address + bytes)));
                    if parent.is_none() && !managed::is_shared(address) || !seen.insert(address) {
                        continue;
                    }
                    // A pointer that nothing has attached may be undefined.
                    let leads_to_shared = holder.kind == HolderKind::Allocatable
                        && match unsafe { *(address as *const usize) } {
                            0 => false,
                            target => managed::is_shared(target),
                        };
                    if leads_to_shared
                        || parent.is_some_and(|it| it.details.attachments.contains_key(&address))
                    {
                        enter(Descriptor(address as *const _).section(name));
                    }
                    slots.push(Slot { name, address, kind: holder.kind, before: vec![0; bytes] });
                }
            }
        }
        slots.sort_unstable_by_key(|slot| slot.address);
        let values = self.read_slots(&slots)?;
        slots.iter_mut().zip(values).for_each(|(slot, value)| slot.before = value);
        Ok(Watch(slots))
    }

    fn read_slots(&mut self, slots: &[Slot]) -> Result<Vec<Vec<u8>>> {
        let parent = |slot: &Slot| self.table.containing(slot.address).map(|it| (it.host.start, it.shift()));
        let groups = slots.chunk_by(|a, b| {
            b.address - a.address <= WIDEST_GAP && parent(a).is_some() && parent(a) == parent(b)
        });
        let groups: Vec<_> = groups.map(|group| (group, parent(&group[0]).map_or(0, |it| it.1))).collect();
        let mut values = Vec::new();
        for (group, shift) in groups {
            let (start, last) = (group[0].address, &group[group.len() - 1]);
            let mut bytes = vec![0u8; last.address + last.before.len() - start];
            let (to, from) = (bytes.as_mut_ptr() as usize, start.wrapping_add(shift));
            let transfer = Transfer::contiguous(Direction::ToHost, to, from, bytes.len());
            if shift == 0 {
                unsafe { transfer.run_on_host() }
            } else {
                self.on_queue(Queue::Sync, |context| context.copy(Queue::Sync, transfer))?;
            }
            values
                .extend(group.iter().map(|slot| bytes[slot.address - start..][..slot.before.len()].to_vec()));
        }
        Ok(values)
    }

    /// Gives the host's descriptors what the device's have got since the watch began.
    pub(crate) fn settle(&mut self, Watch(slots): Watch) -> Result {
        let values = self.read_slots(&slots)?;
        let on_host = |slot: &Slot| base(list(slot.address as *const u8, size_of::<usize>() as i64));
        let known: HashMap<_, _> = slots.iter().map(|slot| (base(&slot.before), on_host(slot))).collect();
        let is_changed =
            |(slot, now): &(&Slot, Vec<u8>)| slot.before != *now && base(&slot.before) | base(now) != 0;
        for (Slot { name, address, kind, .. }, now) in slots.iter().zip(values).filter(is_changed) {
            let target = match base(&now) {
                0 => Some(0),
                device => self.host_address(device).or_else(|| known.get(&device).copied()),
            };
            let lost = |what| {
                error!(
                    "device code {what} '{name}' or a component of it, which cannot last on a device with its own memory"
                )
            };
            let target = match kind {
                HolderKind::Pointer => target.ok_or_else(|| lost("gives a target that the host lacks to"))?,
                HolderKind::Polymorphic => return Err(lost("changes a polymorphic part of")),
                _ => return Err(lost("allocates or deallocates")),
            };
            unsafe {
                (*address as *mut u8).copy_from(now.as_ptr(), now.len());
                (*address as *mut usize).write(target);
            }
            if let Some(parent) = self.table.containing_mut(*address) {
                parent.keep_attached(*address, now);
            }
        }
        Ok(())
    }
}

//! Copies of objects with all their allocatable components, as one block on the device.

use std::ffi::c_char;

use accc_abi::{Holder, HolderKind};

use crate::accelerator::Use;
use crate::descriptor::Descriptor;
use crate::error::or_exit;
use crate::records::{Place, Text, list};
use crate::selection::{current, queue};

const ALIGNMENT: usize = 16;

/// Objects of one type, whose holders start at `first`, on the host and in the block.
struct Run {
    address: usize,
    offset: usize,
    bytes_of_each: usize,
    count: usize,
    first: i64,
}

#[derive(Default)]
struct Block {
    bytes: Vec<u8>,
    /// Where each descriptor lies, and where its data does.
    links: Vec<(usize, usize)>,
}

impl Block {
    fn append(&mut self, address: usize, bytes: usize) -> usize {
        let offset = self.bytes.len().next_multiple_of(ALIGNMENT);
        self.bytes.resize(offset, 0);
        self.bytes.extend(list(address as *const u8, bytes as i64));
        offset
    }

    fn add_components(&mut self, objects: Run, holders: &[Holder], name: Text) {
        let mut pending = vec![objects];
        while let Some(run) = pending.pop() {
            let Ok(first) = usize::try_from(run.first) else { continue };
            for holder in holders[first..].iter().take_while(|it| it.kind != HolderKind::End) {
                for inside in (0..run.count).map(|index| index * run.bytes_of_each + holder.offset as usize) {
                    let (address, offset, first) = (run.address + inside, run.offset + inside, holder.inner);
                    let descriptor = Descriptor(address as *const _);
                    if holder.kind == HolderKind::Objects {
                        pending.push(Run {
                            address,
                            offset,
                            bytes_of_each: holder.bytes as usize,
                            count: holder.count as usize,
                            first,
                        });
                    } else if holder.kind == HolderKind::Allocatable && descriptor.header().base != 0 {
                        let (address, bytes_of_each) =
                            (descriptor.header().base, descriptor.header().element_bytes);
                        let bytes = descriptor.section(name).span().map_or(0, |span| span.len());
                        let data = self.append(address, bytes);
                        self.links.push((offset, data));
                        pending.push(Run {
                            address,
                            offset: data,
                            bytes_of_each,
                            count: bytes / bytes_of_each.max(1),
                            first,
                        });
                    }
                }
            }
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_snapshot(
    file: *const c_char,
    line: i32,
    address: usize,
    bytes_of_each: usize,
    count: usize,
    holders: *const Holder,
    rows: i64,
    on: i64,
) -> usize {
    let Some(accelerator) = current().accelerator else { return address };
    let (name, mut block) = (Text::new(c"a value that the region captures".as_ptr()), Block::default());
    let offset = block.append(address, bytes_of_each * count);
    block.add_components(Run { address, offset, bytes_of_each, count, first: 0 }, list(holders, rows), name);
    let taken = accelerator.with(Place::of(std::ptr::null()), |context| {
        let queue = queue(on)?;
        let device = context.allocate(name, block.bytes.len(), Use::Queue(queue))?;
        for &(descriptor, data) in &block.links {
            block.bytes[descriptor..][..size_of::<usize>()].copy_from_slice(&(device + data).to_ne_bytes());
        }
        context.upload(queue, device, &block.bytes).map(|()| device)
    });
    taken.unwrap_or_else(|error| or_exit(Place::line(file, line), || Err(error)))
}

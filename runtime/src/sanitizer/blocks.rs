//! The user's data on the devices, and the names of what lies at an address.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use accc_abi::Dimension;

use crate::records::{Place, Text};
use crate::section::Section;

/// A mapping, or memory from `acc_malloc`.
pub(super) struct Block {
    pub(super) device_number: usize,
    pub(super) device: Range<usize>,
    /// What turns a host address into a device address, with wrap-around.
    pub(super) shift: usize,
    /// Empty for memory from `acc_malloc`.
    pub(super) sections: Vec<Section>,
    pub(super) place: Place,
    pub(super) since: u64,
}

impl Block {
    pub(super) fn is_mapping(&self) -> bool {
        !self.sections.is_empty()
    }

    pub(super) fn on_host(&self, device: &Range<usize>) -> Range<usize> {
        moved(device, self.shift.wrapping_neg())
    }

    pub(super) fn host(&self) -> Range<usize> {
        self.on_host(&self.device)
    }

    /// The device addresses from which kernels count its elements. Those of subarrays lie outside it.
    fn bases(&self) -> impl Iterator<Item = usize> {
        self.sections.iter().map(|section| section.base.wrapping_add(self.shift))
    }

    /// The lowest host address by which its data may be passed to a procedure.
    pub(super) fn lowest_host_address(&self) -> usize {
        self.sections.iter().map(|section| section.base).fold(self.host().start, usize::min)
    }

    pub(super) fn name(&self, host: usize) -> Name {
        let Some(section) = self.sections.iter().find(|it| it.holds(host)).or(self.sections.first()) else {
            return Name::unnamed(format!(
                "byte {} of memory from acc_malloc",
                host.wrapping_sub(self.device.start) as isize
            ));
        };
        let variable = section.variable();
        let subscripts: Vec<String> = subscripts(section, host).iter().map(i64::to_string).collect();
        let element = match subscripts.is_empty() {
            true if section.base == host => format!("'{variable}'"),
            true => format!("byte {} of '{variable}'", host.wrapping_sub(section.base) as isize),
            false => format!("'{variable}({})'", subscripts.join(",")),
        };
        Name { element, variable }
    }
}

/// `range` moved by `shift`, with wrap-around.
pub(super) fn moved(range: &Range<usize>, shift: usize) -> Range<usize> {
    range.start.wrapping_add(shift)..range.end.wrapping_add(shift)
}

/// The address may lie outside the section.
fn subscripts(section: &Section, address: usize) -> Vec<i64> {
    let dimensions = &section.dimensions;
    // A dimension that runs backwards is counted from its last element, which has the lowest address.
    let lowest = |it: &Dimension| if it.stride < 0 { it.first + it.count - 1 } else { 0 };
    let origin = dimensions.iter().map(|it| lowest(it) * it.stride).sum::<i64>();
    let mut offset = address.wrapping_sub(section.base) as i64 - origin;
    let mut subscripts: Vec<i64> = dimensions.iter().map(|it| it.lower_bound + lowest(it)).collect();
    let mut order: Vec<usize> = (0..dimensions.len()).filter(|&it| dimensions[it].stride != 0).collect();
    order.sort_by_key(|&it| dimensions[it].stride.abs());
    for &index in order.iter().rev() {
        let stride = dimensions[index].stride;
        subscripts[index] += offset.div_euclid(stride.abs()) * stride.signum();
        offset = offset.rem_euclid(stride.abs());
    }
    subscripts
}

/// What a report calls an element.
pub(super) struct Name {
    /// `'grid(3,4)'`.
    pub(super) element: String,
    /// For a clause.
    pub(super) variable: String,
}

impl Name {
    pub(super) fn unnamed(element: String) -> Self {
        Self { element, variable: "...".to_owned() }
    }

    pub(super) fn of_scalar(name: Text) -> Self {
        Self { element: format!("'{name}'"), variable: name.to_string() }
    }

    pub(super) fn of_private(name: Text) -> Self {
        match name.read() {
            name if name.is_empty() => Self::unnamed("a local variable".to_owned()),
            name => Self { element: format!("the private '{name}'"), variable: name.into_owned() },
        }
    }
}

#[derive(Default)]
pub(super) struct Blocks {
    /// By their start on the device. `acc_map_data` puts mappings inside allocations.
    mappings: BTreeMap<usize, Rc<Block>>,
    allocations: BTreeMap<usize, Rc<Block>>,
    /// The mappings of each device, by their start on the host.
    by_host: Vec<BTreeMap<usize, Rc<Block>>>,
    /// The shared data that clauses have named, which serves only for its name.
    pub(super) in_place: BTreeMap<usize, Rc<Block>>,
    /// Each base, with the start of its mapping.
    bases: BTreeSet<(usize, usize)>,
    /// The starts of other device memory, which may happen to equal the base of a subarray.
    pub(super) scratch: BTreeSet<usize>,
    /// The last mapping of each range of the host, after its end.
    past: BTreeMap<(usize, usize), Rc<Block>>,
    /// Changes with the blocks.
    pub(super) generation: u32,
}

impl Blocks {
    pub(super) fn insert(&mut self, block: Block) {
        let block = Rc::new(block);
        self.scratch.remove(&block.device.start);
        self.generation = self.generation.wrapping_add(1);
        if !block.is_mapping() {
            self.allocations.insert(block.device.start, block);
            return;
        }
        self.by_host.resize_with(self.by_host.len().max(block.device_number + 1), BTreeMap::new);
        self.by_host[block.device_number].insert(block.host().start, block.clone());
        self.bases.extend(block.bases().map(|base| (base, block.device.start)));
        self.mappings.insert(block.device.start, block);
    }

    pub(super) fn remove(&mut self, block: &Rc<Block>) {
        self.generation = self.generation.wrapping_add(1);
        if !block.is_mapping() {
            self.allocations.remove(&block.device.start);
            return;
        }
        let host = block.host();
        self.mappings.remove(&block.device.start);
        self.by_host[block.device_number].remove(&host.start);
        block.bases().for_each(|base| _ = self.bases.remove(&(base, block.device.start)));
        self.past.insert((host.start, host.end), block.clone());
    }

    pub(super) fn of_device(&self, number: usize) -> Vec<Rc<Block>> {
        let all = self.by_host.iter().flat_map(BTreeMap::values).chain(self.allocations.values());
        all.filter(|block| block.device_number == number).cloned().collect()
    }

    pub(super) fn mapping(&self, device: usize) -> Option<&Rc<Block>> {
        holder(&self.mappings, device)
    }

    pub(super) fn allocation(&self, device: usize) -> Option<&Rc<Block>> {
        holder(&self.allocations, device)
    }

    pub(super) fn named_in_place(&self, address: usize) -> Option<&Rc<Block>> {
        holder(&self.in_place, address)
    }

    pub(super) fn on_device(&self, address: usize) -> Option<&Rc<Block>> {
        self.mapping(address).or_else(|| self.allocation(address))
    }

    pub(super) fn holds(&self, device: &Range<usize>) -> bool {
        let mut blocks = self.mapping(device.start).into_iter().chain(self.allocation(device.start));
        blocks.any(|block| device.end <= block.device.end)
    }

    /// The mappings, on any device, that hold some of these host bytes.
    pub(super) fn over<'a>(&'a self, host: &Range<usize>) -> impl Iterator<Item = &'a Rc<Block>> + use<'a> {
        let Range { start, end } = *host;
        let downwards =
            move |table: &'a BTreeMap<usize, Rc<Block>>| table.range(..end).rev().map(|(_, block)| block);
        self.by_host
            .iter()
            .flat_map(move |it| downwards(it).take_while(move |block| block.host().end > start))
    }

    /// The mapping that holds a host address, or that held it last.
    pub(super) fn on_host(&self, address: usize) -> Option<&Rc<Block>> {
        let past = || self.past.range(..=(address, usize::MAX)).filter(|((_, end), _)| address < *end);
        (self.over(&(address..address + 1)).next())
            .or_else(|| past().map(|(_, block)| block).max_by_key(|block| block.since))
    }

    pub(super) fn forget_past(&mut self, host: &Range<usize>) {
        self.past.extract_if((host.start, 0)..(host.end, 0), |_, _| true).for_each(drop);
    }

    /// The addresses around `address` that an access which counts from `base` may reach; or the block that it has left.
    pub(super) fn reach(&self, address: usize, base: usize) -> Result<Range<usize>, &Rc<Block>> {
        let mut meant =
            self.bases.range((base, 0)..=(base, usize::MAX)).filter_map(|(_, it)| self.mappings.get(it));
        let first = meant.clone().next();
        match self.on_device(address) {
            Some(block) if block.device.contains(&base) || meant.any(|it| Rc::ptr_eq(it, block)) => {
                Ok(block.device.clone())
            }
            Some(block) => first.map_or(Ok(block.device.clone()), Err),
            None if self.scratch.contains(&base) => Ok(self.between(address)),
            None => first.or_else(|| self.on_device(base)).map_or_else(|| Ok(self.between(address)), Err),
        }
    }

    /// The addresses around one that is in no block, up to the next blocks.
    fn between(&self, address: usize) -> Range<usize> {
        [&self.mappings, &self.allocations].iter().fold(0..usize::MAX, |free, table| {
            let below = table.range(..=address).next_back().map_or(0, |(_, block)| block.device.end);
            let above = table.range(address..).next().map_or(usize::MAX, |(&start, _)| start);
            free.start.max(below)..free.end.min(above)
        })
    }
}

fn holder(table: &BTreeMap<usize, Rc<Block>>, address: usize) -> Option<&Rc<Block>> {
    table.range(..=address).next_back().map(|(_, block)| block).filter(|block| address < block.device.end)
}

//! Loads, stores, atomics and fences, with the checks on their addresses.

use super::context::Turn;
use super::races::{History, Witness};
use super::shadow::Shadow;
use crate::ptx::{Access, Lanes, Operation, Result, SHARED_START, Sharing, Space, WARP_SIZE, each_lane};

/// The bytes of four doubles.
const WIDEST_ACCESS: usize = 32;

#[inline]
pub(super) fn number(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.try_into().map_or_else(
            |_| bytes.iter().rfold(0, |all, &next| all << 8 | u64::from(next)),
            u64::from_le_bytes,
        ),
    }
}

/// Returns whether the lanes only polled: they used strong accesses, and changed nothing.
pub(super) fn perform(turn: &mut Turn, frame: usize, lanes: Lanes, operation: &Operation) -> Result<bool> {
    let (access, count) = match operation {
        Operation::Load { access, results } => (access, results.len()),
        Operation::Store { access, values } => (access, values.len()),
        Operation::Atomic { access, .. } => (access, 1),
        &Operation::Fence { acquires, releases } => {
            each_lane(lanes).for_each(|lane| fence(turn, lane, acquires, releases));
            return Ok(false);
        }
        _ => return Ok(false),
    };
    let (size, is_strong) =
        (access.element.bytes(), matches!(access.sharing, Sharing::Strong | Sharing::Bytewise));
    let mut places = [(Space::Parameter, 0); WARP_SIZE];
    let mut has_changed = false;
    for lane in each_lane(lanes) {
        let address = turn.warp.frames[frame].row(access.base)[lane].get().wrapping_add(access.offset);
        let space = if access.space == Space::Generic { Space::of_generic(address) } else { access.space };
        let address = if access.space == Space::Generic { address - space.window() } else { address };
        places[lane] = (space, address);
        let place = Place { frame, lane, space, address, bytes: size * count, access, is_strong };
        has_changed |= place.perform(turn, operation).map_err(|fault| {
            let (thread, bytes) = (turn.warp.first_thread + lane, size * count);
            format!("{fault}\n  thread {thread} uses {bytes} bytes at {address:#x} in {space:?} memory")
        })?;
    }
    if matches!(operation, Operation::Atomic { .. }) {
        turn.grid.counts.atomics += u64::from(lanes.count_ones());
    } else if turn.grid.settings.counts.is_some() {
        count_requests(turn, &places, size * count, matches!(operation, Operation::Store { .. }));
    }
    Ok(is_strong && !has_changed)
}

fn count_requests(turn: &mut Turn, places: &[(Space, u64); WARP_SIZE], bytes: usize, is_store: bool) {
    let counts = &mut turn.grid.counts;
    let within = |space| {
        (0..).zip(places).filter(move |(_, place)| place.0 == space).map(|(lane, place)| (lane, place.1))
    };
    let global = if is_store { &mut counts.global_stores } else { &mut counts.global_loads };
    global.add_request(within(Space::Global).map(|(_, address)| address));
    // The words of local memory are interleaved lane by lane.
    let words = |(lane, address): (u64, u64)| {
        (address / 4..(address + bytes as u64).div_ceil(4))
            .map(move |word| (word * WARP_SIZE as u64 + lane) * 4)
    };
    counts.local.add_request(within(Space::Local).flat_map(words));
    counts.shared_requests += u64::from(within(Space::Shared).next().is_some());
}

fn fence(turn: &mut Turn, lane: usize, acquires: bool, releases: bool) {
    let barriers = [turn.warp.last_barrier, turn.block.last_barrier];
    turn.grid.history.fence(&mut turn.warp.fences[lane], barriers, acquires, releases);
}

/// One lane's part in an access.
struct Place<'a> {
    frame: usize,
    lane: usize,
    space: Space,
    address: u64,
    bytes: usize,
    access: &'a Access,
    is_strong: bool,
}

impl Place<'_> {
    /// Returns whether memory has changed.
    #[inline]
    fn perform(&self, turn: &mut Turn, operation: &Operation) -> Result<bool> {
        let Self { frame, lane, access, .. } = *self;
        if self.address & (self.bytes as u64 - 1) != 0 {
            return Err("a misaligned address".to_owned());
        }
        if self.is_strong && self.space == Space::Local {
            return Err("an atomic or ordered access to local memory".to_owned());
        }
        if access.releases {
            fence(turn, lane, false, true);
        }
        let (size, mut data) = (access.element.bytes(), [0; WIDEST_ACCESS + 8]);
        let mut has_changed = false;
        match operation {
            Operation::Load { results, .. } => {
                self.read(turn, &mut data[..self.bytes])?;
                for (&result, bytes) in results.iter().zip(data.chunks(size)) {
                    turn.warp.frames[frame].registers[result][lane].set(access.element.extend(number(bytes)));
                }
            }
            Operation::Store { values, .. } => {
                for (position, &value) in values.iter().enumerate() {
                    let value = turn.warp.frames[frame].row(value)[lane].get();
                    data[position * size..][..8].copy_from_slice(&value.to_le_bytes());
                }
                has_changed = self.write(turn, &data[..self.bytes])?;
            }
            Operation::Atomic { result, operands, update, .. } => {
                self.read(turn, &mut data[..size])?;
                let (registers, old) = (&turn.warp.frames[frame], number(&data[..size]));
                let new = update(
                    old,
                    operands.map(|operand| registers.row(operand)[lane].get()),
                    self.space == Space::Global,
                );
                result.inspect(|&result| registers.registers[result][lane].set(old));
                has_changed = self.write(turn, &new.to_le_bytes()[..size])?;
            }
            _ => {}
        }
        if access.acquires {
            fence(turn, lane, true, false);
        }
        Ok(has_changed)
    }

    /// Blocks have shared memory at the same addresses.
    fn identity(&self, turn: &Turn) -> u64 {
        self.address + if self.space == Space::Shared { (turn.block.number as u64) << 20 } else { 0 }
    }

    /// Gives `action` the bytes; and for those that other threads can reach, what it takes to look for races.
    #[inline]
    fn visit<T>(
        &self,
        turn: &mut Turn,
        action: impl FnOnce(&mut [u8], Option<Watch>) -> Result<T>,
    ) -> Result<T> {
        let Turn { grid, block, warp } = turn;
        let start = self.address as usize;
        let (area, bytes) = match self.space {
            Space::Parameter => {
                return action(
                    &mut warp.frames[self.frame].parameters(self.lane)[start..][..self.bytes],
                    None,
                );
            }
            Space::Local => {
                let bytes = warp.stacks[self.lane].get_mut(start..start.saturating_add(self.bytes));
                return action(bytes.ok_or("an address outside the thread's stack")?, None);
            }
            Space::Shared => {
                let start = start.checked_sub(SHARED_START as usize);
                let start = start.filter(|start| start + self.bytes <= block.shared.bytes.get().len());
                let start = start.ok_or("an address outside the block's shared memory")?;
                (&mut block.shared, start..start + self.bytes)
            }
            _ => (grid.memory.find(Some(grid.launch.card), self.address, self.bytes))
                .ok_or("an address outside all of the card's allocations")?,
        };
        let witness = Witness {
            block: block.number as u32,
            thread: (warp.first_thread + self.lane) as u16,
            barriers: [warp.last_barrier, block.last_barrier],
            acquired: [&warp.fences[self.lane].acquired, &block.acquired],
        };
        let watch = Watch { history: &grid.history, shadow: &mut area.shadow, start: bytes.start, witness };
        action(&mut area.bytes.get()[bytes], grid.settings.finds_races.then_some(watch))
    }

    #[inline]
    fn read(&self, turn: &mut Turn, data: &mut [u8]) -> Result {
        let sharing = self.access.sharing;
        self.visit(turn, |bytes, watch| {
            data.copy_from_slice(bytes);
            let Some(Watch { history, shadow, start, witness }) = watch else { return Ok(()) };
            match sharing {
                Sharing::Guess | Sharing::Bytewise => Ok(()),
                _ => history.read(shadow, start..start + bytes.len(), sharing, &witness),
            }
        })?;
        if self.is_strong {
            let address = self.identity(turn);
            turn.grid.history.observe(&mut turn.warp.fences[self.lane], address);
        }
        Ok(())
    }

    #[inline]
    fn write(&self, turn: &mut Turn, data: &[u8]) -> Result<bool> {
        let changed = self.visit(turn, |bytes, watch| {
            let changed =
                bytes.iter().zip(data).rfold(0u32, |all, (old, new)| all << 1 | u32::from(old != new));
            bytes.copy_from_slice(data);
            if let Some(Watch { history, shadow, start, witness }) = watch {
                // An atomic on one or two bytes works on their word, whose other bytes it leaves alone.
                let (from, to) = match self.access.sharing {
                    Sharing::Bytewise if changed != 0 => (changed.trailing_zeros(), changed.ilog2() + 1),
                    _ => (0, bytes.len() as u32),
                };
                history.write(
                    shadow,
                    start + from as usize..start + to as usize,
                    changed >> from,
                    self.is_strong,
                    &witness,
                )?;
            }
            Ok(changed != 0)
        })?;
        if changed && self.space == Space::Global {
            turn.grid.last_progress = turn.grid.counts.warp_instructions;
        }
        if self.is_strong {
            let (address, thread) = (self.identity(turn), (turn.warp.first_thread + self.lane) as u16);
            turn.grid.history.publish(
                &turn.warp.fences[self.lane],
                turn.block.number as u32,
                thread,
                address,
            );
        }
        Ok(changed)
    }
}

struct Watch<'a> {
    history: &'a History,
    shadow: &'a mut Shadow,
    /// Of the bytes, in their area.
    start: usize,
    witness: Witness<'a>,
}

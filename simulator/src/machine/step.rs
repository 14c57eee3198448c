//! A warp's turn: it runs instructions, and follows branches and calls.

use std::ops::Range;

use super::context::{Grid, Turn};
use super::memory::{Origin, garbage};
use super::warp::{Frame, Group, State};
use super::{access, meeting};
use crate::ptx::{
    CODE_START, Callee, Instruction, Lanes, Operation, Preset, Result, SHARED_START, WARP_SIZE, each_lane,
};
use crate::settings::Warps;

/// Lanes give way after so many laps of a loop.
const MOST_LAPS: u32 = 80_000;
/// A poll counts as so many laps. A contended compare-and-swap of one warp still ends before they give way.
const LAPS_OF_A_POLL: u32 = 1000;
/// The most local memory that a thread can have.
const LARGEST_STACK: usize = 512 << 10;
/// A guess at the return address and the registers that a call saves.
const CALL_BYTES: usize = 48;

impl<'a> Turn<'_, 'a> {
    /// Returns whether any lane could run.
    pub(super) fn take(&mut self) -> Result<bool> {
        let start = self.grid.counts.warp_instructions;
        let end = start + self.grid.random.u64(20..400);
        let mut has_run = false;
        while self.grid.counts.warp_instructions < end {
            let Some(mut group) = self.warp.choose(self.grid.settings.warps, &mut self.grid.random) else {
                break;
            };
            has_run = true;
            self.run(&mut group).map_err(|fault| {
                let line = self.warp.frames[group.frame].function.code[group.position].line;
                format!(
                    "{fault}\n  in block {}, at line {line}: {}",
                    self.block.number,
                    self.grid.module.line(line)
                )
            })?;
        }
        Ok(has_run)
    }

    /// Runs up to a change of control or of company, and puts the lanes back into the warp.
    fn run(&mut self, group: &mut Group) -> Result {
        let (code, join) = (&self.warp.frames[group.frame].function.code, self.warp.next_join(group));
        if self.grid.counts.warp_instructions - self.grid.last_progress > self.grid.settings.patience {
            let patience = self.grid.settings.patience;
            return Err(format!(
                "no progress: global memory is unchanged and no thread has ended in {patience} instructions"
            ));
        }
        while group.position != join {
            let Instruction { guard, operation, line } = &code[group.position];
            let frame = &self.warp.frames[group.frame];
            let lanes = match *guard {
                None => group.lanes,
                Some((register, runs_on)) => {
                    let row = &frame.registers[register];
                    let set =
                        (0..WARP_SIZE).fold(0, |set, lane| set | (row[lane].get() as Lanes & 1) << lane);
                    group.lanes & if runs_on { set } else { !set }
                }
            };
            if *line != 0 {
                self.grid.counts.warp_instructions += 1;
                self.grid.counts.thread_instructions += u64::from(group.lanes.count_ones());
            }
            match operation {
                _ if lanes == 0 => {}
                Operation::Compute { result, sources, function } => {
                    function(lanes, sources.map(|source| frame.row(source)), &frame.registers[*result]);
                }
                Operation::ComputeSeveral { results, sources, function } => {
                    for lane in each_lane(lanes) {
                        let values = function(sources.map(|source| frame.row(source)[lane].get()));
                        results
                            .iter()
                            .zip(values)
                            .for_each(|(&result, value)| frame.registers[result][lane].set(value));
                    }
                }
                Operation::ActiveLanes { result } => {
                    each_lane(lanes).for_each(|lane| frame.registers[*result][lane].set(lanes.into()));
                }
                Operation::Load { .. }
                | Operation::Store { .. }
                | Operation::Atomic { .. }
                | Operation::Fence { .. } => {
                    let has_polled = access::perform(self, group.frame, lanes, operation)?;
                    group.laps = group.laps.saturating_add(LAPS_OF_A_POLL * u32::from(has_polled));
                }
                _ => {
                    self.warp.add(Group {
                        lanes: group.lanes & !lanes,
                        position: group.position + 1,
                        ..*group
                    });
                    return self.transfer(Group { lanes, ..*group }, operation);
                }
            }
            group.position += 1;
        }
        self.warp.add(*group);
        Ok(())
    }

    fn transfer(&mut self, mut group: Group, operation: &Operation) -> Result {
        match operation {
            Operation::Branch { index: None, targets } => {
                if targets[0] <= group.position && self.grid.settings.warps != Warps::Locked {
                    (group.state, group.laps) = match group.laps {
                        ..MOST_LAPS => (State::Ready, group.laps + 1),
                        _ => (State::GivingWay, 0),
                    };
                }
                self.warp.add(Group { position: targets[0], ..group });
            }
            &Operation::Branch { index: Some(index), ref targets } => {
                for (index, lanes) in self.warp.split_by(&group, index) {
                    let position =
                        *targets.get(index as u32 as usize).ok_or("the index of a branch is out of range")?;
                    self.warp.add(Group { lanes, position, ..group });
                }
            }
            Operation::Call { callee, arguments, result } => {
                self.call(group, *callee, arguments, result.clone())?
            }
            Operation::Return if self.warp.frames[group.frame].caller.is_some() => self.leave(group),
            Operation::Return | Operation::Exit => {
                if matches!(operation, Operation::Return) {
                    self.warp.returned |= group.lanes;
                }
                self.grid.last_progress = self.grid.counts.warp_instructions;
                meeting::hold_all(self)?;
            }
            Operation::Barrier => self.warp.add(Group { state: State::AtBarrier, ..group }),
            Operation::Meet { .. } => {
                self.warp.add(Group { state: State::Meeting, ..group });
                meeting::hold_all(self)?;
            }
            _ => return Err("a trap".to_owned()),
        }
        Ok(())
    }

    fn call(
        &mut self,
        group: Group,
        callee: Callee,
        arguments: &[Range<usize>],
        result: Option<Range<usize>>,
    ) -> Result {
        match (callee, arguments) {
            (Callee::Function(index), _) => self.call_function(group, index, arguments),
            (Callee::Address(source), _) => {
                self.warp.split_by(&group, source).into_iter().try_for_each(|(address, lanes)| {
                    self.call_function(
                        Group { lanes, ..group },
                        address.wrapping_sub(CODE_START) as usize,
                        arguments,
                    )
                })
            }
            (_, [argument]) if argument.len() == 8 => {
                for lane in each_lane(group.lanes) {
                    let value =
                        access::number(&self.warp.frames[group.frame].parameters(lane)[argument.clone()]);
                    let address =
                        if matches!(callee, Callee::Malloc) { self.malloc(value) } else { self.free(value)? };
                    if let Some(result) = result.clone() {
                        self.warp.frames[group.frame].parameters(lane)[result]
                            .copy_from_slice(&address.to_le_bytes());
                    }
                }
                self.warp.add(Group { position: group.position + 1, ..group });
                Ok(())
            }
            _ => Err("malloc and free take one argument of 8 bytes".to_owned()),
        }
    }

    fn malloc(&mut self, bytes: u64) -> u64 {
        let Grid { launch, memory, counts, .. } = &mut *self.grid;
        counts.mallocs += 1;
        let left = launch.limits.heap_bytes.saturating_sub(memory.used(launch.card, Origin::Heap));
        let bytes = (bytes as usize).checked_next_multiple_of(16).filter(|&bytes| bytes <= left);
        bytes.map_or(0, |bytes| memory.allocate(launch.card, Origin::Heap, garbage(bytes)))
    }

    fn free(&mut self, address: u64) -> Result<u64> {
        let is_freed = address == 0 || self.grid.memory.free(self.grid.launch.card, Origin::Heap, address);
        if is_freed {
            Ok(0)
        } else {
            Err(format!("{address:#x} is freed, but is not from malloc or is free already"))
        }
    }

    fn call_function(&mut self, group: Group, index: usize, arguments: &[Range<usize>]) -> Result {
        let fits =
            |places: &[Range<usize>]| places.iter().map(Range::len).eq(arguments.iter().map(Range::len));
        let function =
            self.grid.module.functions.get(index).filter(|it| !it.code.is_empty() && fits(&it.parameters));
        let function = function.ok_or("a call leads to no function with these parameters")?;
        let frames = &mut self.warp.frames;
        let stack_end =
            (frames[group.frame].stack_end + CALL_BYTES).next_multiple_of(16) + function.local_bytes;
        // The driver makes room for what it can see is needed, which is all but recursion.
        let mut callers = std::iter::successors(Some(group.frame), |&frame| Some(frames[frame].caller?.0));
        let is_recursive = callers.any(|frame| std::ptr::eq(frames[frame].function, function));
        let limit = if is_recursive {
            self.grid.launch.limits.stack_bytes.max(frames[0].stack_end)
        } else {
            LARGEST_STACK
        };
        if stack_end > limit {
            return Err(format!("the stack of {limit} bytes overflows in {}", function.name));
        }
        let caller = &mut frames[group.frame];
        let mut frame = Frame::new(function, group.lanes);
        (frame.caller, frame.depth, frame.stack_end) =
            (Some((group.frame, group.position)), caller.depth + 1, stack_end);
        for lane in each_lane(group.lanes) {
            for (from, to) in arguments.iter().zip(&function.parameters) {
                frame.parameters(lane)[to.clone()].copy_from_slice(&caller.parameters(lane)[from.clone()]);
            }
        }
        let frame = self.enter(frame);
        self.warp.add(Group { frame, position: 0, ..group });
        Ok(())
    }

    /// Gives a new frame its local memory and special registers. Returns its number.
    pub(super) fn enter(&mut self, frame: Frame<'a>) -> usize {
        let (launch, start) = (self.grid.launch, frame.stack_end - frame.function.local_bytes);
        let along = |flat: usize, sizes: [usize; 3], axis: usize| {
            flat / sizes[..axis].iter().product::<usize>() % sizes[axis]
        };
        let variables = garbage(frame.function.local_bytes);
        for lane in each_lane(frame.lanes) {
            self.warp.stacks[lane].resize(start, 0);
            self.warp.stacks[lane].extend(&variables);
            for &(register, preset) in &frame.function.presets {
                frame.registers[register][lane].set(match preset {
                    Preset::Thread(axis) => along(self.warp.first_thread + lane, launch.block, axis),
                    Preset::BlockSize(axis) => launch.block[axis],
                    Preset::Block(axis) => along(self.block.number, launch.grid, axis),
                    Preset::GridSize(axis) => launch.grid[axis],
                    Preset::Lane => lane,
                    Preset::Local(offset) => start + offset,
                    Preset::DynamicShared => SHARED_START as usize + self.grid.module.shared_bytes,
                } as u64);
            }
        }
        self.warp.push_frame(frame)
    }

    fn leave(&mut self, group: Group) {
        let Some((frame, position)) = self.warp.frames[group.frame].caller else { return };
        let [callee, caller] =
            self.warp.frames.get_disjoint_mut([group.frame, frame]).expect("a frame is not its own caller");
        let wanted = match &caller.function.code[position].operation {
            Operation::Call { result, .. } => result.clone(),
            _ => None,
        };
        for lane in each_lane(group.lanes) {
            if let Some((from, to)) = callee.function.result.clone().zip(wanted.clone()) {
                caller.parameters(lane)[to]
                    .iter_mut()
                    .zip(&callee.parameters(lane)[from])
                    .for_each(|(to, from)| *to = *from);
            }
            self.warp.stacks[lane].truncate(caller.stack_end);
        }
        callee.lanes &= !group.lanes;
        self.warp.add(Group { frame, position: position + 1, ..group });
    }
}

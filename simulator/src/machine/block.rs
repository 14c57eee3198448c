//! A block's warps, and its barrier.

use super::context::{Common, Grid, Turn};
use super::memory::{Area, garbage};
use super::races::Acquisitions;
use super::warp::{Frame, Group, State, Warp};
use crate::ptx::{Lanes, Result, WARP_SIZE};

pub(super) struct Block<'a> {
    common: Common,
    warps: Vec<Warp<'a>>,
}

impl<'a> Block<'a> {
    /// It takes over the registers of a `finished` block, as they are.
    pub(super) fn start(grid: &mut Grid<'a>, number: usize, finished: Option<Self>) -> Self {
        let (kernel, threads) = (&grid.module.functions[grid.launch.kernel], grid.launch.threads());
        let shared = Area::new(garbage(grid.module.shared_bytes + grid.launch.dynamic_shared_bytes));
        let mut common = Common { number, shared, last_barrier: 0, acquired: Acquisitions::default() };
        let used = finished.into_iter().flat_map(|block| block.warps).flat_map(|warp| warp.frames);
        let mut used = used.filter(|frame| frame.caller.is_none());
        let start_warp = |first_thread: usize| {
            let lanes = Lanes::MAX >> WARP_SIZE.saturating_sub(threads - first_thread);
            let mut warp = Warp::new(first_thread);
            let mut frame = used.next().unwrap_or_else(|| {
                let mut frame = Frame::new(kernel, lanes);
                let parameters = &grid.launch.parameters;
                (0..WARP_SIZE)
                    .for_each(|lane| frame.parameters(lane)[..parameters.len()].copy_from_slice(parameters));
                frame
            });
            frame.lanes = lanes;
            let frame = Turn { grid, block: &mut common, warp: &mut warp }.enter(frame);
            warp.add(Group { lanes, frame, position: 0, state: State::Ready, laps: 0 });
            warp
        };
        let warps = (0..threads).step_by(WARP_SIZE).map(start_warp).collect();
        Self { common, warps }
    }

    pub(super) fn is_finished(&self) -> bool {
        self.warps.iter().all(|warp| warp.groups.is_empty())
    }

    /// Gives each warp a turn.
    pub(super) fn advance(&mut self, grid: &mut Grid<'a>) -> Result {
        let mut is_stuck = true;
        grid.random.shuffle(&mut self.warps);
        for warp in &mut self.warps {
            is_stuck &= !Turn { grid, block: &mut self.common, warp }.take()?;
        }
        if is_stuck && !self.is_finished() { self.pass_barrier(grid) } else { Ok(()) }
    }

    /// No thread can go on, so all must be at one `bar.sync`.
    fn pass_barrier(&mut self, grid: &mut Grid) -> Result {
        let places = self.warps.iter().flat_map(|warp| {
            warp.groups
                .iter()
                .map(|group| (&warp.frames[group.frame].function.code[group.position], group.state))
        });
        let mut places: Vec<_> = places.collect();
        places.dedup_by_key(|place| std::ptr::from_ref(place.0));
        let describe =
            |at: usize| format!("line {}: {}", places[at].0.line, grid.module.line(places[at].0.line));
        let trouble = match places[..] {
            [_, _, ..] => Some(format!("others wait at {}", describe(1))),
            [(_, State::Meeting)] => Some("they name lanes that never come".to_owned()),
            _ if self.warps.iter().any(|warp| warp.returned != 0) => Some("others have returned".to_owned()),
            _ => None,
        };
        if let Some(trouble) = trouble {
            return Err(format!(
                "a diverged barrier in block {}\n  some threads wait at {}\n  {trouble}",
                self.common.number,
                describe(0)
            ));
        }
        grid.counts.barriers += 1;
        self.common.last_barrier = grid.history.tick();
        for warp in &mut self.warps {
            warp.wake(State::AtBarrier, 1);
            for (&address, &time) in warp.fences.iter().flat_map(|fences| &fences.acquired) {
                self.common
                    .acquired
                    .entry(address)
                    .and_modify(|known| *known = time.max(*known))
                    .or_insert(time);
            }
        }
        Ok(())
    }
}

//! Shuffles, votes and barriers within a warp.

use super::context::Turn;
use super::memory::GARBAGE;
use super::warp::{Frame, Group, State};
use crate::ptx::{Exchange, Lanes, Operation, Result, Shuffle, WARP_SIZE, each_lane};

/// Lets go the lanes whose partners have all come, or exited.
pub(super) fn hold_all(turn: &mut Turn) -> Result {
    let live = turn.warp.live();
    let waiting: Vec<Group> =
        turn.warp.groups.extract_if(.., |group| group.state == State::Meeting).collect();
    for mut group in waiting {
        let function = turn.warp.frames[group.frame].function;
        let Operation::Meet { members, exchange } = function.code[group.position].operation else { continue };
        for (members, lanes) in turn.warp.split_by(&group, members) {
            let members = members as Lanes;
            if lanes & !members != 0 {
                return Err("a lane is missing from its own mask".to_owned());
            }
            if members & (live | turn.warp.returned) != lanes {
                continue;
            }
            match exchange {
                Exchange::Memory if lanes != live => {
                    return Err("a barrier for a part of a warp is not simulated".to_owned());
                }
                Exchange::Memory => turn.warp.last_barrier = turn.grid.history.tick(),
                _ => trade(&turn.warp.frames[group.frame], lanes, exchange),
            }
            group.lanes &= !lanes;
            turn.warp.add(Group { lanes, position: group.position + 1, state: State::Ready, ..group });
        }
        turn.warp.add(group);
    }
    Ok(())
}

fn trade(frame: &Frame, lanes: Lanes, exchange: Exchange) {
    match exchange {
        Exchange::Shuffle { mode, result, in_range, sources } => {
            let [values, distances, bounds] =
                sources.map(|source| frame.row(source).clone().map(|it| it.get()));
            for lane in each_lane(lanes) {
                let source = shuffle_source(mode, lane as i32, distances[lane] as i32, bounds[lane] as i32);
                let from = source.unwrap_or(lane);
                frame.registers[result][lane].set(if lanes >> from & 1 != 0 {
                    values[from]
                } else {
                    GARBAGE.into()
                });
                in_range.inspect(|&flag| frame.registers[flag][lane].set(source.is_some().into()));
            }
        }
        Exchange::Vote { result, predicate, count } => {
            let yes =
                each_lane(lanes).map(|lane| (frame.row(predicate)[lane].get() as Lanes & 1) << lane).sum();
            each_lane(lanes).for_each(|lane| frame.registers[result][lane].set(count(yes, lanes)));
        }
        Exchange::Memory => {}
    }
}

/// `bounds` holds the last lane of a segment, and above it the mask of the bits that choose the segment.
fn shuffle_source(mode: Shuffle, lane: i32, distance: i32, bounds: i32) -> Option<usize> {
    const LANE: i32 = WARP_SIZE as i32 - 1;
    let (distance, segment) = (distance & LANE, bounds >> 8 & LANE);
    let limit = lane & segment | bounds & LANE & !segment;
    let source = match mode {
        Shuffle::Up => return (lane - distance >= limit).then_some((lane - distance) as usize),
        Shuffle::Down => lane + distance,
        Shuffle::Butterfly => lane ^ distance,
        Shuffle::Index => lane & segment | distance & !segment,
    };
    (source <= limit).then_some(source as usize)
}

//! Runs the blocks of a grid, a few at a time, in an order drawn from the seed.

use fastrand::Rng;

use super::block::Block;
use super::context::Grid;
use super::counts::Counts;
use super::memory::GlobalMemory;
use super::races::History;
use super::{Launch, PROCESSORS, THREADS_OF_A_PROCESSOR};
use crate::ptx::{Module, Result, WARP_SIZE};
use crate::settings::Settings;

pub(crate) fn run(
    module: &Module,
    launch: &Launch,
    memory: &mut GlobalMemory,
    settings: &Settings,
) -> Result<Counts> {
    let random = Rng::with_seed(settings.seed ^ u64::from(memory.clock) << 32);
    let history = History::after(memory.clock);
    let mut grid = Grid {
        module,
        launch,
        settings,
        memory,
        history,
        counts: Counts::default(),
        random,
        last_progress: 0,
    };
    let outcome = with_default_arithmetic(|| run_blocks(&mut grid));
    grid.memory.clock = grid.history.now;
    outcome
        .map(|()| grid.counts)
        .map_err(|fault| format!("in {}: {fault}", module.functions[launch.kernel].name))
}

fn run_blocks(grid: &mut Grid) -> Result {
    const MOST_BLOCKS_OF_A_PROCESSOR: usize = 32;
    let count: usize = grid.launch.grid.iter().product();
    let (first, is_reversed) = (grid.random.usize(..count), grid.random.bool());
    let mut numbers = (0..count).map(|turn| (first + if is_reversed { count - turn } else { turn }) % count);
    let on_each = THREADS_OF_A_PROCESSOR / grid.launch.threads().next_multiple_of(WARP_SIZE);
    let mut blocks: Vec<Block> = Vec::new();
    loop {
        // A few blocks show how they meet. Only a full card shows what they take of the heap.
        let room =
            if grid.counts.mallocs > 0 { PROCESSORS * on_each.min(MOST_BLOCKS_OF_A_PROCESSOR) } else { 3 };
        let mut finished: Vec<Block> = blocks.extract_if(.., |block| block.is_finished()).collect();
        for number in numbers.by_ref().take(room - blocks.len()) {
            blocks.push(Block::start(grid, number, finished.pop()));
        }
        if blocks.is_empty() {
            return Ok(());
        }
        blocks.iter_mut().try_for_each(|block| block.advance(grid))?;
    }
}

/// The program's thread may round another way, or trap.
fn with_default_arithmetic<T>(work: impl FnOnce() -> T) -> T {
    type Environment = [u64; 8];
    unsafe extern "C" {
        fn fegetenv(saved: *mut Environment) -> i32;
        fn fesetenv(wanted: *const Environment) -> i32;
    }
    const FE_DFL_ENV: *const Environment = usize::MAX as _;
    let mut saved = Environment::default();
    unsafe { (fegetenv(&mut saved), fesetenv(FE_DFL_ENV)) };
    let result = std::hint::black_box(work());
    unsafe { fesetenv(&saved) };
    result
}

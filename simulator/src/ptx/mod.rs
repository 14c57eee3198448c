//! PTX text, read into a form that runs quickly. What is not understood, down to one modifier, is an error.

mod decode;
mod float;
mod integer;
mod layout;
mod opcode;
mod parser;
mod scope;
mod tokens;

use std::cell::Cell;
use std::ops::Range;

pub(crate) use parser::parse;

pub(crate) type Result<T = ()> = std::result::Result<T, String>;

pub(crate) const WARP_SIZE: usize = 32;
/// One bit for each lane of a warp.
pub(crate) type Lanes = u32;
/// A register of a whole warp. The bits above a value's type mean nothing.
pub(crate) type Row = [Cell<u64>; WARP_SIZE];
pub(crate) type Register = usize;

/// Where a block's shared memory starts: the card keeps what lies below.
pub(crate) const SHARED_START: u64 = 1024;
/// The address of function 0.
pub(crate) const CODE_START: u64 = 0x5100_0000_0000_0000;

pub(crate) fn each_lane(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then_some(lanes.trailing_zeros() as usize % WARP_SIZE);
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}

#[derive(Default)]
pub(crate) struct Module {
    /// As in `sm_90`.
    pub(crate) target: String,
    pub(crate) functions: Vec<Function>,
    /// Of the variables. The launch's dynamic shared memory follows them.
    pub(crate) shared_bytes: usize,
    lines: Vec<String>,
}

impl Module {
    pub(crate) fn line(&self, number: u32) -> &str {
        self.lines.get((number as usize).wrapping_sub(1)).map_or("", |line| line.trim())
    }
}

#[derive(Default)]
pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) is_kernel: bool,
    pub(crate) most_threads: Option<usize>,
    /// Places in its parameter space, which also holds the parameters of the calls that it makes.
    pub(crate) parameters: Vec<Range<usize>>,
    pub(crate) result: Option<Range<usize>>,
    pub(crate) parameter_bytes: usize,
    pub(crate) local_bytes: usize,
    pub(crate) registers: usize,
    /// Registers that hold something from the start.
    pub(crate) presets: Vec<(Register, Preset)>,
    pub(crate) constants: Vec<Row>,
    /// Empty if it is only declared. A loop's instructions are together, and only its last one branches back.
    pub(crate) code: Vec<Instruction>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Preset {
    /// These four are along x, y or z.
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    Lane,
    /// The address of the local variable at this offset in the frame.
    Local(usize),
    DynamicShared,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Register(Register),
    /// An index among the function's constants.
    Constant(usize),
}

pub(crate) struct Instruction {
    /// The predicate, and the value for which the instruction runs.
    pub(crate) guard: Option<(Register, bool)>,
    pub(crate) operation: Operation,
    /// 0 for a branch that only the layout needs.
    pub(crate) line: u32,
}

pub(crate) type WarpFunction = Box<dyn Fn(Lanes, [&Row; 4], &Row) + Send>;
pub(crate) type LaneFunction = Box<dyn Fn([u64; 4]) -> [u64; 4] + Send>;

pub(crate) enum Operation {
    Compute {
        result: Register,
        sources: [Source; 4],
        function: WarpFunction,
    },
    ComputeSeveral {
        results: Vec<Register>,
        sources: [Source; 4],
        function: LaneFunction,
    },
    Load {
        results: Vec<Register>,
        access: Access,
    },
    Store {
        values: Vec<Source>,
        access: Access,
    },
    Atomic {
        result: Option<Register>,
        operands: [Source; 2],
        update: Update,
        access: Access,
    },
    Fence {
        acquires: bool,
        releases: bool,
    },
    /// Without an index there is one target.
    Branch {
        index: Option<Source>,
        targets: Vec<usize>,
    },
    Call {
        callee: Callee,
        arguments: Vec<Range<usize>>,
        result: Option<Range<usize>>,
    },
    Return,
    Exit,
    Trap,
    Barrier,
    ActiveLanes {
        result: Register,
    },
    /// What waits for `members` of the warp.
    Meet {
        members: Source,
        exchange: Exchange,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum Callee {
    Function(usize),
    Address(Source),
    Malloc,
    Free,
}

#[derive(Clone, Copy)]
pub(crate) enum Exchange {
    /// `bar.warp.sync`, the only one that orders memory.
    Memory,
    Shuffle {
        mode: Shuffle,
        result: Register,
        in_range: Option<Register>,
        sources: [Source; 3],
    },
    /// The function takes the lanes that say yes, and those that vote.
    Vote {
        result: Register,
        predicate: Source,
        count: fn(Lanes, Lanes) -> u64,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

/// From the old value, the two operands, and whether the memory is global, to the new value.
pub(crate) type Update = Box<dyn Fn(u64, [u64; 2], bool) -> u64 + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Generic,
    Global,
    Shared,
    Local,
    Parameter,
}

impl Space {
    const WINDOW_BITS: u32 = 32;

    /// What makes a generic address of one in this space.
    pub(crate) fn window(self) -> u64 {
        match self {
            Self::Shared => 0x5200_0000_0000_0000,
            Self::Local => 0x5300_0000_0000_0000,
            _ => 0,
        }
    }

    pub(crate) fn of_generic(address: u64) -> Self {
        let holds = |space: &Self| address >> Self::WINDOW_BITS == space.window() >> Self::WINDOW_BITS;
        [Self::Shared, Self::Local].into_iter().find(holds).unwrap_or(Self::Global)
    }
}

/// What an access promises about other threads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// None uses the data without synchronising.
    Weak,
    /// `ld.global.nc`: none writes it during the launch.
    ReadOnly,
    /// The first value that a compare-and-swap loop tries. A stale one does no harm.
    Guess,
    /// Atomic or volatile.
    Strong,
    /// A compare-and-swap or a logical atomic, which may be meant for only a few bytes of its word.
    Bytewise,
}

#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) space: Space,
    pub(crate) base: Source,
    pub(crate) offset: u64,
    pub(crate) element: Type,
    pub(crate) sharing: Sharing,
    pub(crate) acquires: bool,
    pub(crate) releases: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Type {
    kind: Kind,
    bits: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Unsigned,
    Signed,
    Float,
}

impl Type {
    const PREDICATE: Self = Self { kind: Kind::Unsigned, bits: 1 };

    fn named(name: &str) -> Option<Self> {
        let (kind, bits) = match name.split_at_checked(1)? {
            ("p", "red") => return Some(Self::PREDICATE),
            ("b" | "u", bits @ ("8" | "16" | "32" | "64")) => (Kind::Unsigned, bits),
            ("s", bits @ ("8" | "16" | "32" | "64")) => (Kind::Signed, bits),
            ("f", bits @ ("32" | "64")) => (Kind::Float, bits),
            _ => return None,
        };
        Some(Self { kind, bits: bits.parse().ok()? })
    }

    pub(crate) fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    /// A register's value of this type, in 64 bits.
    #[inline]
    pub(crate) fn extend(self, value: u64) -> u64 {
        let spare = 64 - self.bits;
        if self.kind == Kind::Signed {
            ((value << spare) as i64 >> spare) as u64
        } else {
            value << spare >> spare
        }
    }
}

/// Applies `function` to each lane's first `N` sources.
fn lanewise<const N: usize>(function: impl Fn([u64; N]) -> u64 + Send + 'static) -> WarpFunction {
    Box::new(move |lanes, sources, result| {
        let apply =
            |lane: usize| result[lane].set(function(std::array::from_fn(|at| sources[at][lane].get())));
        if lanes == Lanes::MAX { (0..WARP_SIZE).for_each(apply) } else { each_lane(lanes).for_each(apply) }
    })
}

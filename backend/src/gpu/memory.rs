//! Where private data lives: in each thread, in shared memory, or in storage that the runtime supplies.

use super::teams::{Block, Team};
use crate::kernel::privates::move_to_heap;
use crate::kernel::{Share, Size, Storage, copy_address};
use crate::names::{Callee, mark, marker};
use crate::rewrite::effects::{accesses, is_load, is_store};
use crate::rewrite::elements::Elements;
use crate::rewrite::polynomial::Expander;
use accc_abi::{COPY_ALIGNMENT, MAX_BLOCK_THREADS, Owner, SHARED_OFFSET_LIMIT};
use accc_ir::{Attribute, Builder, Error, IntTest, Kind, Module, Op, Type, Value};

/// A GPU reserves local memory for every thread that it could run, so large arrays go elsewhere.
pub(super) const LARGEST_IN_THREAD: i64 = 4 << 10;
/// Of shared memory, what a kernel takes without asking the runtime.
const SHARED_BUDGET: i64 = 16 << 10;

pub(super) struct Memory {
    block: Block,
    /// The launch's arguments, then the sizes that the host derives from them.
    pub(super) arguments: Vec<Value>,
    shared: Value,
    pub(super) shared_bytes: i64,
    pub(super) storage: Vec<Storage>,
    /// One for each of `storage`.
    pub(super) parameters: Vec<Value>,
    /// The teams that have memory in common, which one iteration hands to the next.
    sharing: Vec<Team>,
}

/// The copies of one array that a gang's workers, or lanes, have.
#[derive(Clone, Copy)]
pub(super) struct Copies {
    first: Value,
    bytes: Value,
}

impl Copies {
    pub(super) fn address(self, b: Builder, index_in_gang: Value) -> Value {
        copy_address(b, self.first, self.bytes, index_in_gang)
    }
}

impl Memory {
    pub(super) fn new(block: &Block, arguments: &[Value], partials: Vec<Storage>) -> Memory {
        let b = block.start;
        let all = b
            .op(Kind::GPU_DYNAMIC_SHARED_MEMORY)
            .value(Type::parse("memref<?xi8, #gpu.address_space<workgroup>>"));
        let number = b.to_i64(b.cast(Kind::MEMREF_POINTER, all, Type::index()));
        let shared =
            b.cast(Kind::ADDRSPACECAST, b.cast(Kind::INTTOPTR, number, Type::ptr_in(3)), Type::ptr());
        let parameters = partials.iter().map(|_| block.function.body().add_argument(Type::ptr())).collect();
        Memory {
            block: *block,
            arguments: arguments.to_vec(),
            shared,
            shared_bytes: 0,
            storage: partials,
            parameters,
            sharing: Vec::new(),
        }
    }

    /// The address of `bytes` more of the block's shared memory.
    pub(super) fn reserve_shared(&mut self, bytes: i64) -> Value {
        let address = self.block.start.offset_by(self.shared, self.shared_bytes);
        self.shared_bytes += (bytes as u64).next_multiple_of(COPY_ALIGNMENT as u64) as i64;
        address
    }

    fn request(&mut self, storage: Storage) -> Value {
        let parameter = self.block.function.body().add_argument(Type::ptr());
        self.storage.push(storage);
        self.parameters.push(parameter);
        parameter
    }

    pub(super) fn bind_counter(&mut self) {
        for call in marker::COUNTER.calls_in(self.block.function) {
            call.replace_with(&[self.request(Storage { owner: Owner::Counter, size: Size::Fixed(4) })]);
        }
    }

    pub(super) fn note_sharing(&mut self, team: Team) {
        self.sharing.push(team);
    }

    pub(super) fn is_shared_by(&self, team: Team) -> bool {
        self.sharing.contains(&team)
    }

    pub(super) fn most_warps(&self) -> i64 {
        MAX_BLOCK_THREADS / self.block.warp_size
    }

    /// Memory that the whole block can reach, in one copy for each team of the kind `team`.
    pub(super) fn copies(&mut self, team: Team, size: Size) -> Copies {
        self.copies_for(team, size, Owner::Lane)
    }

    /// Even those of lanes are in shared memory, if there is room.
    pub(super) fn nearby_copies(&mut self, team: Team, size: Size) -> Copies {
        self.copies_for(team, size, Owner::NearbyLane)
    }

    fn copies_for(&mut self, team: Team, size: Size, lane: Owner) -> Copies {
        let b = self.block.start;
        let bytes = size.value(b, &self.arguments);
        self.note_sharing(team);
        if let (Size::Fixed(each), Team::Gang | Team::Worker) = (size, team) {
            let count = if team == Team::Gang { 1 } else { self.most_warps() };
            let total = count * (each as u64).next_multiple_of(COPY_ALIGNMENT as u64) as i64;
            if self.shared_bytes + total <= SHARED_BUDGET {
                return Copies { first: self.reserve_shared(total), bytes };
            }
        }
        let owner = match team {
            Team::Gang => Owner::Gang,
            Team::Worker => Owner::Worker,
            Team::Lane => lane,
        };
        let parameter = self.request(Storage { owner, size });
        let mut first =
            copy_address(b, parameter, bytes, b.mul(self.block.gang, self.in_gang(b, team).count));
        if owner != Owner::Lane {
            let offset = b.address_to_int(parameter);
            let is_shared = b.compare(IntTest::UnsignedLt, offset, b.i64(SHARED_OFFSET_LIMIT));
            first = b.select(is_shared, b.offset(self.shared, offset), first);
        }
        Copies { first, bytes }
    }

    /// `bytes` is known at the block's start, and the same for all threads.
    pub(super) fn note_size(&mut self, bytes: Value) -> Size {
        Size::of(bytes, &self.arguments).unwrap_or_else(|| {
            self.arguments.push(bytes);
            Size::Argument(self.arguments.len() - 1)
        })
    }

    pub(super) fn can_interleave(&self, elements: &Elements) -> bool {
        self.block.is_divided && !self.block.is_plain && COPY_ALIGNMENT % elements.bytes == 0
    }

    /// Where this lane's array starts. Given its `elements`, the lanes of a warp pool their copies and keep each element
    /// side by side, so that they touch few sectors when they run in step.
    pub(super) fn of_lane(&mut self, module: &Module, size: Size, elements: Option<&Elements>) -> Value {
        let (b, copies) = (self.block.start, self.copies(Team::Lane, size));
        let (thread, lane) = (self.block.threads.index, self.block.lanes.index);
        let address = match elements {
            Some(elements) => {
                b.offset(copies.address(b, b.sub(thread, lane)), b.mul(lane, b.i64(elements.bytes)))
            }
            None => copies.address(b, thread),
        };
        // LLVM would keep the parts of this sum apart, in a register each.
        let mut expander = Expander::default();
        let (storage, offset) = expander.address(address);
        b.offset(storage, marker::OPAQUE.call(module, b, &[expander.compute(b, &offset)]).result())
    }

    pub(super) fn in_gang(&self, b: Builder, team: Team) -> Share {
        self.block.share(b, Team::Gang, team)
    }

    /// A scalar of each team of the kind `owner`, made at `b`.
    pub(super) fn scalar_of(b: Builder, owner: Team, ty: Type) -> Value {
        let slot = b.alloca(ty);
        slot.definition()
            .into_iter()
            .for_each(|alloca| alloca.set_attribute(mark::OWNER, Attribute::i64(owner as i64)));
        slot
    }

    /// Afterwards every `llvm.alloca` is a thread's own; one that a team's code uses is a scalar that all its threads
    /// keep equal.
    pub(super) fn place_private_data(&mut self, module: &Module) -> Result<(), Error> {
        for alloca in self.block.function.find_all(Kind::ALLOCA) {
            let named = alloca.attribute(mark::OWNER).and_then(Attribute::as_int);
            let team = named.map_or_else(
                || self.block.team_of(alloca),
                |team| [Team::Gang, Team::Worker, Team::Lane][team as usize],
            );
            let Some(size) = Size::of_alloca(alloca, &self.arguments) else {
                move_to_heap(module, alloca);
                continue;
            };
            let stays = match team {
                Team::Lane => is_fit_for_a_thread(alloca),
                _ => self.can_be_replicated(module, alloca, team),
            };
            if !stays && team == Team::Lane {
                let (array, warp_size) = (alloca.result(), self.block.warp_size);
                let elements =
                    Elements::of(module, array, array.uses(), None).filter(|it| self.can_interleave(it));
                let first = self.of_lane(module, size, elements.as_ref());
                if let Some(elements) = elements {
                    let stride = self.block.start.i64(warp_size * elements.bytes);
                    elements.move_to(first, stride);
                }
                alloca.replace_with(&[first]);
            } else if !stays {
                let b = self.block.start;
                let address = self.copies(team, size).address(b, self.in_gang(b, team).index);
                alloca.replace_with(&[address]);
            }
        }
        Ok(())
    }

    fn can_be_replicated(&self, module: &Module, alloca: Op, team: Team) -> bool {
        let ty = scalar_type(alloca);
        let is_whole = |op: Op| match () {
            () if is_load(op) => op.operand(0) == alloca.result() && Some(op.result().ty()) == ty,
            () if is_store(op) => op.operand(1) == alloca.result() && Some(op.operand(0).ty()) == ty,
            () => op.is(Kind::CALL),
        };
        ty.is_some()
            && accesses(module, alloca.result()).is_some_and(|found| {
                found.readers.iter().chain(&found.writers).all(|&op| is_whole(op))
                    && found.writers.iter().all(|&writer| self.block.team_of(writer) <= team)
            })
    }
}

pub(super) fn is_fit_for_a_thread(alloca: Op) -> bool {
    matches!(Size::of_alloca(alloca, &[]), Some(Size::Fixed(..=LARGEST_IN_THREAD)))
}

/// The type of an `llvm.alloca` that holds one small value.
pub(super) fn scalar_type(alloca: Op) -> Option<Type> {
    let ty = alloca.attribute("elem_type")?.as_type()?;
    (alloca.operand(0).as_int() == Some(1) && ty.as_array().is_none() && ty.size() <= 16).then_some(ty)
}

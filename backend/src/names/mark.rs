//! The attributes that accc gives to operations.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark(&'static str);

impl AsRef<str> for Mark {
    fn as_ref(&self) -> &str {
        self.0
    }
}

/// Whether the attribute of this name is one.
pub(crate) fn is_mark(name: &str) -> bool {
    name.starts_with("accc.")
}

// From the front end; docs/acc-ir.md defines them.

pub(crate) const ARGUMENT_COPY: Mark = Mark("accc.argument_copy");
pub(crate) const BINDING: Mark = Mark("accc.binding");
pub(crate) const CALLEE_LEVEL: Mark = Mark("accc.callee_level");
pub(crate) const CANDIDATE: Mark = Mark("accc.candidate");
pub(crate) const DISCARDED: Mark = Mark("accc.discarded");
pub(crate) const DISTINCT: Mark = Mark("accc.distinct");
/// On the `llvm.alloca` of a thread's copy for an OpenMP reduction, and then on its updates in a `simd` loop.
pub(crate) const REDUCED: Mark = Mark("accc.reduced");
pub(crate) const EMU: Mark = Mark("accc.emu");
pub(crate) const FAMILY: Mark = Mark("accc.family");
pub(crate) const FINALIZE: Mark = Mark("accc.finalize");
pub(crate) const FORMAT: Mark = Mark("accc.format");
pub(crate) const KEEPS_NAN: Mark = Mark("accc.keeps_nan");
pub(crate) const MAY_DANGLE: Mark = Mark("accc.may_dangle");
pub(crate) const MOVES_ALLOCATIONS: Mark = Mark("accc.moves_allocations");
pub(crate) const NAME: Mark = Mark("accc.name");
pub(crate) const ONE_COUNT: Mark = Mark("accc.one_count");
pub(crate) const PARENTHESISED: Mark = Mark("accc.parenthesised");
pub(crate) const PRECONDITION: Mark = Mark("accc.precondition");
pub(crate) const REDUCES_APART: Mark = Mark("accc.reduces_apart");
pub(crate) const SAVED: Mark = Mark("accc.saved");
pub(crate) const SOLE_OWNER: Mark = Mark("accc.sole_owner");
pub(crate) const TYPE: Mark = Mark("accc.type");
pub(crate) const TYPE_FIELD: Mark = Mark("accc.type_field");

// In the kernel form.

/// On an `llvm.alloca` that is filled anew each time its directive begins, and that the runtime does not keep.
pub(crate) const RECORD: Mark = Mark("accc.record");
/// On a function: its level.
pub(crate) const ROUTINE: Mark = Mark("accc.routine");
/// On a function: the one that stands in for it on a device.
pub(crate) const BIND: Mark = Mark("accc.bind");
/// On an `scf.execute_region` that will be a kernel.
pub(crate) const LAUNCH: Mark = Mark("accc.launch");
/// On a launch that is a whole `kernels` construct.
pub(crate) const TO_SPLIT: Mark = Mark("accc.to_split");
/// On the loads of a `kernels` region that no launch took in.
pub(crate) const READS_DEVICE: Mark = Mark("accc.reads_device");
/// On the `scf.if` that fetches a scalar if its address on the device, which the condition tests, is not null.
pub(crate) const PRESENT_SCALAR: Mark = Mark("accc.present_scalar");
/// On an `scf.for` from 0 by 1 that a gang runs over the elements of its partial result.
pub(crate) const ELEMENTWISE: Mark = Mark("accc.elementwise");
/// On an `acc.loop` that is a nest.
pub(crate) const LEVELS: Mark = Mark("accc.levels");
/// On a clause marker: which clause.
pub(crate) const CLAUSE: Mark = Mark("accc.clause");
/// On a reduction marker, as is the next.
pub(crate) const OPERATOR: Mark = Mark("accc.operator");
pub(crate) const ELEMENT: Mark = Mark("accc.element");
/// On an array reduction's marker: the argument that holds its size in bytes.
pub(crate) const SIZE_ARGUMENT: Mark = Mark("accc.size_argument");
/// On an atomic sum of reals that need not be exact.
pub(crate) const MAY_FLUSH: Mark = Mark("accc.may_flush");
/// On the `scf.while` that tries for the lock. Its condition says whether this thread has yet to get it.
pub(crate) const LOCK_LOOP: Mark = Mark("accc.lock_loop");
/// On an `llvm.atomicrmw`: the type of the view of the array that it changes.
pub(crate) const ARRAY: Mark = Mark("accc.array");
/// On a kernel: the fields of each partial result's size.
pub(crate) const KERNEL: Mark = Mark("accc.kernel");
/// On a kernel with gangs in several dimensions: the arguments that hold the first two sizes.
pub(crate) const GANG_SHAPE: Mark = Mark("accc.gang_shape");
/// On a kernel whose number of gangs the program gives.
pub(crate) const GANGS_GIVEN: Mark = Mark("accc.gangs_given");
/// On any other kernel. One from an older object has neither mark.
pub(crate) const GANGS_CHOSEN: Mark = Mark("accc.gangs_chosen");
/// On a kernel: the arguments of each tally.
pub(crate) const TALLIES: Mark = Mark("accc.tallies");

// For CPU cores.

/// On an `scf.for`: no iteration touches shared data that another writes.
pub(crate) const INDEPENDENT: Mark = Mark("accc.independent");
/// On a kernel: how many of its arguments come before those that point to a gang's own storage.
pub(crate) const SHARED_ARGUMENTS: Mark = Mark("accc.shared_arguments");
/// On memory of which each iteration of an independent loop has an element to itself.
pub(crate) const BY_ITERATION: Mark = Mark("accc.by_iteration");
/// On a kernel that has been lowered, and on its versions.
pub(crate) const GANG_BODY: Mark = Mark("accc.gang_body");

// For GPUs.

/// On a function of a joined program: it chooses among the types or procedures of all that program's objects.
pub(crate) const DISPATCHES: Mark = Mark("accc.dispatches");
/// On a function: the host may hand its address to device code.
pub(crate) const POINTED_TO: Mark = Mark("accc.pointed_to");
/// On a constant: the symbol whose address on the host it stands for; or the list of those that it holds.
pub(crate) const HOST_ADDRESSES: Mark = Mark("accc.host_addresses");
/// On a load of memory that nothing writes during the launch.
pub(crate) const UNCHANGED: Mark = Mark("accc.unchanged");
/// On an `llvm.alloca` that belongs to a finer team than the code around it.
pub(crate) const OWNER: Mark = Mark("accc.owner");
/// On an `scf.execute_region` that all threads of a team run as it is.
pub(crate) const COLLECTIVE: Mark = Mark("accc.collective");
/// On the accesses to shared memory that order themselves.
pub(crate) const EXCHANGE: Mark = Mark("accc.exchange");
/// On a nest whose gangs each end by combining results, so that there are few, and a thread takes many turns.
pub(crate) const MANY_TURNS: Mark = Mark("accc.many_turns");
/// On the atomic by which a gang says that it has finished.
pub(crate) const COUNTS_GANGS: Mark = Mark("accc.counts_gangs");
/// On a `gpu.barrier` that need not order global memory.
pub(crate) const ONLY_SHARED_MEMORY: Mark = Mark("accc.only_shared_memory");
/// On emu's loads of a kernel's parameters, which are not in device memory.
pub(crate) const UNCHECKED: Mark = Mark("accc.unchecked");

// For debuggers.

/// On a module that has code of other modules: the identity and the text of each one's `accc.debug`, in turn.
pub(crate) const CARRIED_UNITS: Mark = Mark("accc.carried_units");
/// On a function that runs the control flow of a `kernels` region.
pub(crate) const STEERS_KERNELS: Mark = Mark("accc.steers_kernels");
/// On a note that stands for the store of its first operand at its second.
pub(crate) const SHOWN_STORE: Mark = Mark("accc.shown_store");
/// On an `llvm.alloca` that holds the operands of a note.
pub(crate) const SLOT: Mark = Mark("accc.slot");

// For the sanitizer.

/// On the private copy of a reduction's variable, which all iterations rightly update.
pub(crate) const ACCUMULATOR: Mark = Mark("accc.accumulator");
/// On the accesses that fold such a copy into its variable.
pub(crate) const FOLDS: Mark = Mark("accc.folds");

/// On a data clause: no code reaches that local array but through it.
pub(crate) const WORK_ARRAY: Mark = Mark("accc.work_array");

/// On a definition that a link takes from a shared library: the identity of its unit.
pub(crate) const UNIT: &str = "accc.unit";

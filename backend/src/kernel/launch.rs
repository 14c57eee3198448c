//! A region on its way to become a kernel, and the host's call that launches it.

use super::{Kernel, Nest, Reduction, Tally, product};
use crate::data::{Mapped, Placement};
use crate::names::{Callee, mark};
use crate::rewrite::motion::Recomputer;
use crate::rewrite::records::stack_record;
use accc_abi::entry;
use accc_ir::{Builder, Module, Op, Type, Value};

/// The clauses that size a launch.
pub(super) const SIZES: [&str; 3] = ["num_gangs", "num_workers", "vector_length"];

/// What a construct asks of each of its launches.
#[derive(Clone)]
pub(super) struct Request {
    pub(super) placement: Placement,
    /// One size for each dimension; none leaves the choice to the runtime.
    pub(super) gangs: Vec<Value>,
    pub(super) workers: Option<Value>,
    pub(super) vector_length: Option<Value>,
    /// The addresses that nothing else aliases.
    pub(super) distinct: Vec<Mapped>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Hints {
    pub(super) gang_iterations: Option<Value>,
    pub(super) vector_iterations: Option<Value>,
    pub(super) work: Option<Value>,
}

/// The sizes in bytes of the partial results, and the region that folds them, if there are any.
#[derive(Default)]
pub(super) struct Partials {
    pub(super) sizes: Vec<Value>,
    pub(super) finish: Option<Op>,
}

/// An `scf.execute_region` in the host's code that will be a kernel, and what the passes so far have found out about
/// it. The values are the host's.
pub(crate) struct Launch {
    pub(super) region: Op,
    pub(super) request: Request,
    pub(super) hints: Hints,
    pub(super) partials: Partials,
    /// The bytes of each array reduction whose size is no constant.
    pub(super) reduction_sizes: Vec<(Reduction, Value)>,
    pub(super) tallies: Vec<Tally<Value>>,
}

impl Launch {
    pub(super) fn new(region: Op, request: Request) -> Launch {
        region.mark(mark::LAUNCH);
        Launch {
            region,
            request,
            hints: Hints::default(),
            partials: Partials::default(),
            reduction_sizes: Vec::new(),
            tallies: Vec::new(),
        }
    }

    /// Computes the region's values on the host, just before the launch.
    pub(super) fn host(&self) -> Recomputer {
        Recomputer::new(self.region, Builder::before(self.region))
    }
}

/// In `kernels`, `gang(n)`, `worker(n)` and `vector(n)` size the launch.
pub(crate) fn take_sizes_from_loops(_: &Module, launch: &mut Launch) {
    let (mut host, nests) = (launch.host(), Nest::inside(launch.region));
    let [gangs, workers, vector_length] = SIZES.map(|name| {
        let sizes: Vec<Value> = nests.iter().filter_map(|nest| nest.take_clause(name)).collect();
        sizes.into_iter().find_map(|size| host.value(size))
    });
    let request = &mut launch.request;
    request.gangs = gangs.map_or_else(|| request.gangs.clone(), |gangs| vec![gangs]);
    request.workers = workers.or(request.workers);
    request.vector_length = vector_length.or(request.vector_length);
}

impl Kernel {
    /// The symbol of the runtime's `Kernel` record, which the CPU's code generation defines.
    pub(crate) fn record_name(self) -> String {
        format!("{}.record", self.name())
    }
}

pub(super) fn emit(module: &Module, b: Builder, kernel: Kernel, arguments: &[Value], launch: &Launch) {
    let or = |value: Option<Value>, default| value.unwrap_or_else(|| b.i64(default));
    let Launch { request, hints, .. } = launch;
    let launch = [
        b.convert(request.placement.offload, Type::i64()),
        b.convert(request.placement.on_calling_thread, Type::i64()),
        request.placement.queue,
        stack_record(b, arguments),
        b.i64(arguments.len() as i64),
        or((!request.gangs.is_empty()).then(|| product(b, &request.gangs)), 0),
        or(request.workers, 0),
        or(request.vector_length, 0),
        or(hints.gang_iterations, -1),
        or(hints.vector_iterations, -1),
        or(hints.work, -1),
    ];
    debug_assert_eq!(8 * launch.len(), size_of::<accc_abi::Launch>());
    entry::LAUNCH.call(module, b, &[b.address_of(&kernel.record_name()), stack_record(b, &launch)]);
}

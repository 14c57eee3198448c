//! Replaces `acc.parallel`, `acc.serial` and `acc.kernels` by regions that make their own private data.

use super::launch::{self, Launch, Request};
use super::privates::Private;
use super::{Operator, Reduction, routines};
use crate::data::{Construct, Scratch};
use crate::names::mark;
use crate::rewrite::effects::accesses;
use crate::rewrite::forward::forward_stores;
use crate::rewrite::motion::{inline_body, remove_dead_code};
use accc_ir::{Builder, Error, Kind, Module, Op};

/// A `kernels` construct is one launch too, until it is split.
pub(crate) fn open(module: &Module, construct: Construct) -> Result<Launch, Error> {
    let Construct { op, placement, .. } = construct;
    let host = Builder::before(op);
    let [gangs, workers, vector_length] = launch::SIZES
        .map(|name| op.group(name).into_iter().map(|size| host.to_i64(size)).collect::<Vec<_>>());
    let gangs = if op.is(Kind::ACC_SERIAL) { vec![host.i64(1)] } else { gangs };

    let (region, body) = host.open_region(&[]);
    let inside = host.within(body);
    let mut scratch = Scratch::new(module, placement);
    bind_clauses(module, &construct, Builder::before(region), inside, &mut scratch)?;
    inline_body(op, &[], inside);
    inside.scf_yield(&[]);
    scratch.release(host);
    if op.is(Kind::ACC_KERNELS) {
        region.mark(mark::TO_SPLIT);
    }
    op.erase();

    routines::apply_bindings(module, region);
    forward_stores(module, region);
    remove_dead_code(region);
    let (workers, vector_length) = (workers.first().copied(), vector_length.first().copied());
    Ok(Launch::new(
        region,
        Request { placement, gangs, workers, vector_length, distinct: construct.distinct },
    ))
}

/// Makes the construct's private data at `inside`, from what the host prepares at `host`.
fn bind_clauses(
    module: &Module,
    construct: &Construct,
    host: Builder,
    inside: Builder,
    scratch: &mut Scratch,
) -> Result<(), Error> {
    let (scalars, construct) = (&construct.scalars, construct.op);
    for (result, value) in scalars {
        let private = inside.alloca(value.ty());
        inside.store(*value, private);
        result.replace_uses_if(private, |user| user != construct && construct.contains(user));
    }
    for private in Private::in_group(construct, "private")? {
        private.bind(construct, private.allocate(inside), inside);
    }
    for private in Private::in_group(construct, "firstprivate")? {
        let address = if private.is_scalar() {
            let address = private.allocate(inside);
            inside.store(host.load(private.element, private.original()), address);
            address
        } else {
            let staged = scratch.snapshot(host, private.original(), private.bytes(host));
            if is_only_read(module, construct, private) {
                staged
            } else {
                private.allocate_copy(inside, staged)
            }
        };
        private.bind(construct, address, inside);
    }
    for private in Private::in_group(construct, "reduction")? {
        let operator = Operator::of_clause(module, private.clause, private.element)?;
        let reduction = Reduction::build(
            module,
            inside,
            operator,
            private.element,
            private.original(),
            private.count(host),
        );
        private.bind(construct, reduction.private(), inside);
    }
    Ok(())
}

fn is_only_read(module: &Module, construct: Op, private: Private) -> bool {
    private.detach(construct);
    accesses(module, private.clause.result()).is_some_and(|found| found.writers.is_empty())
}

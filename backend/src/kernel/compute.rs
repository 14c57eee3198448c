//! Replaces `acc.parallel`, `acc.serial` and `acc.kernels` by launches.

use super::launch::Request;
use super::loops::LAUNCH_SIZES;
use super::outline::outline;
use super::privates::Private;
use super::{Operator, Reduction, routines, split};
use crate::data::{Directive, Mapped, Scratch};
use crate::rewrite::effects::accesses;
use crate::rewrite::forward::forward_stores;
use crate::rewrite::motion::{inline_body, remove_dead_code};
use accc_ir::{Builder, Error, Module, Op};

/// Emits the launches of a construct before it. Its data is on the device by then; `distinct` holds the addresses
/// that nothing else aliases.
pub(crate) fn lower(module: &Module, directive: &Directive, distinct: Vec<Mapped>) -> Result<(), Error> {
    let construct = directive.op;
    let host = Builder::before(construct);
    let [gangs, workers, vector_length] = LAUNCH_SIZES
        .map(|name| construct.group(name).into_iter().map(|size| host.to_i64(size)).collect::<Vec<_>>());
    let request = Request {
        directive,
        gangs: if construct.is("acc.serial") { vec![host.i64(1)] } else { gangs },
        workers: workers.first().copied(),
        vector_length: vector_length.first().copied(),
        distinct,
    };

    let (region, body) = host.open_region(&[]);
    let inside = host.within(body);
    let mut scratch = Scratch::new(module, directive);
    bind_clauses(module, directive, Builder::before(region), inside, &mut scratch)?;
    inline_body(construct, &[], inside);
    inside.scf_yield(&[]);
    routines::apply_bindings(module, region);
    forward_stores(module, region);
    remove_dead_code(region);

    if construct.is("acc.kernels") {
        split::lower(module, region, &request, &mut scratch)?;
    } else {
        outline(module, region, &request)?;
    }
    scratch.release(host);
    Ok(())
}

/// Makes the construct's private data at `inside`, from what the host prepares at `host`.
fn bind_clauses(
    module: &Module,
    directive: &Directive,
    host: Builder,
    inside: Builder,
    scratch: &mut Scratch,
) -> Result<(), Error> {
    let construct = directive.op;
    for (result, value) in &directive.scalars {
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

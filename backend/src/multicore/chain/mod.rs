//! Fusion on CPU cores. Neighbouring launches wait in a *chain*, which the runtime then runs a few rows at a time, so that
//! what one writes is still in the cache when the next reads it. A *row* is an iteration of a kernel's outermost index.
//!
//! The compiler says which addresses each row touches, and stops the host wherever it might notice the delay. The runtime
//! compares the addresses, so aliases and sizes need no proof here, and no loop is compiled twice.

mod footprint;
mod host;
mod subscript;

use super::loops::is_uneven;
use crate::Remark;
use crate::kernel::{Kernel, Nest};
use crate::names::{Callee, marker};
use crate::rewrite::records::static_record;
use accc_ir::{Builder, Module, Op, Value};
use footprint::Footprint;
pub(super) use host::{Host, neighbours};

/// Why a kernel runs by itself.
pub(super) type Obstacle = &'static str;

/// A kernel that can run any range of its rows.
pub(super) struct Link {
    describe: String,
    touches: usize,
}

impl Link {
    /// To be called before the kernel's loops are lowered.
    pub(super) fn of(module: &Module, kernel: Kernel) -> Result<Link, Obstacle> {
        let nest = only_gang_loop(kernel.0)?;
        let mut footprint = Footprint::new(nest);
        std::iter::once(kernel.0)
            .chain(kernel.finish(module))
            .try_for_each(|function| footprint.add(function))?;
        let describe = format!("{}.describe", kernel.name());
        Ok(Link { touches: footprint.define(module, &describe), describe })
    }

    /// The runtime's `Link`. `run` names its `RowsFunction`.
    pub(super) fn record(&self, module: &Module, b: Builder, kernel: Kernel, run: &str) -> Value {
        static_record(module, b, &record_name(kernel.name()), |b| {
            let words = [b.address_of(run), b.address_of(&self.describe), b.i64(self.touches as i64)];
            debug_assert_eq!(8 * words.len(), size_of::<accc_abi::chain::Link>());
            words.to_vec()
        })
    }
}

pub(super) fn remark(kernel: Kernel, link: &Result<Link, Obstacle>) -> Option<Remark> {
    let gang_loop = Nest::inside(kernel.0).into_iter().find(|nest| nest.levels().gang.is_some())?;
    let message = match link {
        Ok(_) => {
            "on CPU cores, fused with its neighbours where their data is large and their rows keep in step"
                .into()
        }
        Err(obstacle) => format!("on CPU cores, not fused with its neighbours: {obstacle}"),
    };
    Remark::at(gang_loop.0.location(), message)
}

fn record_name(kernel: &str) -> String {
    format!("{kernel}.link")
}

fn only_gang_loop(function: Op) -> Result<Nest, Obstacle> {
    let mut gang_loops = Nest::inside(function).into_iter().filter(|nest| nest.levels().gang.is_some());
    match (gang_loops.next(), gang_loops.next()) {
        (None, _) => Err("it has no gang loop"),
        (Some(nest), None) if nest.0.parent() == Some(function) && function.blocks().len() == 1 => match () {
            _ if nest.levels().gang != Some(1) || !marker::CLAUSE.calls_in(nest.0).is_empty() => {
                Err("its clauses say how gangs share it")
            }
            _ if is_uneven(nest) => Err("its iterations differ in length"),
            _ => Ok(nest),
        },
        _ => Err("its region has more to do than one gang loop"),
    }
}

//! Code between the loop levels. What only computes runs on every thread of its team, which needs no communication.
//! What has side effects runs on the team's first thread, and its results are broadcast.

use super::barriers::barrier;
use super::memory::{Memory, scalar_type};
use super::reductions::shuffle;
use super::teams::{Block, Team};
use crate::kernel::Nest;
use crate::names::{Callee, mark, marker};
use crate::rewrite::effects::{Effect, accesses, effect, is_terminator, root};
use crate::rewrite::motion::{enclose, export, splice};
use crate::rewrite::notes;
use accc_ir::{Attribute, Builder, Kind, Module, Op, Type, Value};

/// Also puts a barrier wherever one might be needed.
pub(super) fn confine_side_effects(module: &Module, block: &Block, memory: &mut Memory) {
    let entry = block.function.body();
    let team = entry.first().map_or(Team::Lane, |op| block.team_of(op));
    Confiner { module, block, memory }.visit(entry, team);
}

/// Whether the whole team takes part in it.
fn is_collective(op: Op) -> bool {
    op.walk().into_iter().any(|inner| inner.has(mark::COLLECTIVE) || Nest::of(inner).is_some())
}

pub(super) fn is_thread_private(address: Value) -> bool {
    root(address).defined_by(Kind::ALLOCA).is_some()
}

fn has_side_effects(op: Op) -> bool {
    op.walk().into_iter().any(|inner| match effect(inner) {
        Effect::None | Effect::Reads(_) => false,
        Effect::Writes(address) => !is_thread_private(address),
        Effect::Any => !marker::CLAUSE.is_called_by(inner),
    })
}

struct Confiner<'a> {
    module: &'a Module,
    block: &'a Block,
    memory: &'a mut Memory,
}

impl Confiner<'_> {
    fn visit(&mut self, code: accc_ir::Block, team: Team) {
        if team == Team::Lane {
            return;
        }
        let mut run = Vec::new();
        for op in code.ops() {
            if op.is(Kind::ALLOCA) || marker::CLAUSE.is_called_by(op) {
                continue;
            }
            if !is_collective(op) && !is_terminator(op) {
                run.push(op);
                continue;
            }
            self.confine(&std::mem::take(&mut run), team);
            barrier(self.module, Builder::before(op), team);
            if is_terminator(op) {
                continue;
            }
            if !op.has(mark::COLLECTIVE) {
                let inner = Nest::of(op).map_or(team, |nest| self.block.team_inside(nest));
                op.blocks().into_iter().for_each(|code| self.visit(code, inner));
            }
            barrier(self.module, Builder::after(op), team);
        }
    }

    fn confine(&mut self, run: &[Op], team: Team) {
        let Some(first) = run.iter().position(|&op| has_side_effects(op)) else { return };
        let last = run.iter().rposition(|&op| has_side_effects(op)).unwrap_or(first);
        let region = enclose(&run[first..=last]);
        let changed = self.changed_variables(region);
        let end = region.body().terminator().expect("a region ends");
        let (before, inside, after) = (Builder::before(region), Builder::before(end), Builder::after(region));
        barrier(self.module, before, team);
        barrier(self.module, after, team);

        // Each value that leaves has a stand-in until the way out is built.
        let mut leaving: Vec<(Value, Value)> = Vec::new();
        let mut carry = |value: Value| {
            leaving.push((value, after.apply(Kind::FREEZE, &[after.undefined(value.ty())])));
            leaving[leaving.len() - 1].1
        };
        export(region, after, &mut carry);
        for (variable, ty) in changed {
            after.store(carry(inside.load(ty, variable)), variable);
        }
        let values: Vec<Value> = leaving.iter().map(|&(value, _)| value).collect();
        let results = match team {
            Team::Worker => self.on_first_lane(region, &values),
            _ => self.on_first_thread(region, &values, &leaving),
        };
        for ((_, stand_in), result) in leaving.into_iter().zip(results) {
            stand_in.definition().into_iter().for_each(|op| op.replace_with(&[result]));
        }
        region.erase();
    }

    /// The replicated variables that `region` may write and other code reads.
    fn changed_variables(&self, region: Op) -> Vec<(Value, Type)> {
        let mut variables: Vec<Value> = region.captures().into_iter().map(root).collect();
        let mut seen = std::collections::HashSet::new();
        variables.retain(|&variable| seen.insert(variable));
        let changed = |variable: Value| {
            let ty = scalar_type(variable.defined_by(Kind::ALLOCA)?)?;
            let found = accesses(self.module, variable)?;
            // A debugger may read any thread's copy.
            let (names, stores): (Vec<Op>, Vec<Op>) = variable
                .users()
                .into_iter()
                .filter(|&it| notes::is_note(it))
                .partition(|&it| notes::variable(it).is_some());
            let is_read_elsewhere =
                found.readers.iter().chain(&names).any(|&reader| !region.contains(reader));
            (is_read_elsewhere && found.writers.iter().chain(&stores).any(|&writer| region.contains(writer)))
                .then_some((variable, ty))
        };
        variables.into_iter().filter_map(changed).collect()
    }

    fn on_first_lane(&self, region: Op, values: &[Value]) -> Vec<Value> {
        let b = Builder::before(region);
        let op = b
            .op(Kind::GPU_WARP_EXECUTE_ON_LANE_0)
            .operands(&[b.convert(self.block.lanes.index, Type::index())])
            .attribute("warp_size", Attribute::i64(self.block.warp_size))
            .results(&values.iter().map(|value| value.ty()).collect::<Vec<_>>())
            .regions(1)
            .build();
        let inside = b.within(op.region(0).add_block(&[]));
        splice(region.body(), &[], inside);
        inside.op(Kind::GPU_YIELD).operands(values).build();
        op.results()
    }

    /// A block is several warps, so its broadcast goes through shared memory.
    fn on_first_thread(&mut self, region: Op, values: &[Value], leaving: &[(Value, Value)]) -> Vec<Value> {
        let slots: Vec<Value> =
            values.iter().map(|value| self.memory.reserve_shared(value.ty().size() as i64)).collect();
        if !slots.is_empty() {
            self.memory.note_sharing(Team::Gang);
        }
        let b = Builder::before(region);
        b.when(b.is_zero(self.block.threads.index), |b| {
            splice(region.body(), &[], b);
            values.iter().zip(&slots).for_each(|(&value, &slot)| b.store(value, slot));
        });
        let reload = |(&(_, stand_in), slot): (&(Value, Value), Value)| {
            Builder::before(stand_in.definition().expect("a stand-in is a result")).load(stand_in.ty(), slot)
        };
        leaving.iter().zip(slots).map(reload).collect()
    }
}

/// Replaces each `gpu.warp_execute_on_lane_0` by a branch, and shuffles that hand its results to the other lanes.
pub(crate) fn lower_warp_regions(code: &Module) {
    for op in code.op().find_all(Kind::GPU_WARP_EXECUTE_ON_LANE_0) {
        let b = Builder::before(op);
        let warp_size = op.attribute("warp_size").and_then(Attribute::as_int).unwrap_or_default();
        let on_first_lane = |b: Builder| {
            splice(op.body(), &[], b);
            op.body().terminator().map(Op::operands).unwrap_or_default()
        };
        let elsewhere = |b: Builder| op.results().into_iter().map(|result| b.zero(result.ty())).collect();
        let values = b.choose(b.is_zero(b.to_i64(op.operand(0))), on_first_lane, elsewhere);
        op.replace_with(
            &values.into_iter().map(|value| shuffle(b, "idx", value, 0, warp_size)).collect::<Vec<_>>(),
        );
    }
}

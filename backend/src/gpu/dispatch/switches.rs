//! Replaces indirect calls, and reads of type records, by comparisons with every candidate of a linked program.

use super::host_addresses::host_address;
use super::{PARENT, called_from, fields, records};
use crate::gpu::services::make_direct;
use crate::kernel::{Nest, routines};
use crate::names::mark;
use crate::rewrite::motion::function_of;
use crate::rewrite::symbols;
use accc_ir::{Attribute, Builder, IntTest, Kind, Module, Op, Value};

const NO_CODE: &str = "this call leads to a procedure that has no device code, or to none: \
    give the procedure `!$acc routine`, where it is defined and in its interface";
const NO_TYPE: &str =
    "the dynamic type of this object comes from a file that has no device code in this program";

fn is_choice(op: Op) -> bool {
    op.has(mark::TYPE_FIELD) || op.is(Kind::CALL) && !op.has("callee")
}

struct Program<'a> {
    module: &'a Module,
    records: Vec<Op>,
    pointed_to: Vec<Op>,
}

/// A callee, and the symbols whose addresses choose it.
type Case = (Op, Vec<&'static str>);

pub(crate) fn resolve(module: &Module) {
    let functions = symbols::functions(module);
    functions.iter().flat_map(|it| it.find_all(Kind::CALL)).for_each(make_direct);
    let ops: Vec<Op> = functions.iter().flat_map(|it| it.walk()).collect();
    let pointed_to = module.op().body().ops().into_iter().filter(|it| it.has(mark::POINTED_TO)).collect();
    let program = Program { module, records: records(module), pointed_to };
    let (calls, reads): (Vec<Op>, Vec<Op>) =
        ops.iter().filter(|&&op| is_choice(op)).partition(|op| op.is(Kind::CALL));
    calls.iter().chain(&reads).for_each(|&op| function_of(op).mark(mark::DISPATCHES));
    // All are chosen before any is made, since a candidate's level depends on the calls in it.
    let switches: Vec<_> = calls.into_iter().map(|call| (call, program.cases(call))).collect();
    switches.into_iter().for_each(|(call, (key, cases))| program.switch(call, key, &cases));
    reads.into_iter().for_each(|load| program.read_field(load));
    for op in ops.into_iter().filter(|op| op.is(Kind::ADDRESSOF)) {
        let symbol = symbols::reference(op).and_then(|(_, name)| module.symbol(name));
        if let Some(symbol) = symbol.filter(|it| it.has(mark::TYPE) || it.is(Kind::FUNC)) {
            op.replace_with(&[host_address(module, Builder::before(op), symbols::name(symbol))]);
        }
    }
}

/// The record that a marked load reads, and which of its fields.
fn field_of(load: Op) -> Option<(Value, usize)> {
    let field = load.attribute(mark::TYPE_FIELD).and_then(Attribute::as_int)?;
    Some((load.operand(0).defined_by(Kind::GEP)?.operand(0), field as usize))
}

/// How many levels of parallelism a call leaves to its callee.
fn levels_left(call: Op) -> u8 {
    match call.text(mark::CALLEE_LEVEL) {
        Some("worker") => 2,
        Some("vector") => 1,
        _ => 0,
    }
}

impl Program<'_> {
    /// The records that a marked load may read.
    fn family(&self, load: Op) -> Vec<Op> {
        let parent = |record: &Op| self.module.symbol(fields(*record)[PARENT]);
        let belongs = |&record: &Op| {
            let mut lineage = std::iter::successors(Some(record), parent).map(symbols::name);
            load.text(mark::FAMILY).is_none_or(|head| lineage.any(|it| it == head))
        };
        self.records.iter().copied().filter(belongs).collect()
    }

    fn levels_needed(&self, function: Op) -> u8 {
        let own = |function: Op| {
            let loops = Nest::inside(function).into_iter().map(Nest::levels);
            let loops = loops.map(|it| {
                if it.gang.is_some() {
                    3
                } else if it.worker {
                    2
                } else {
                    it.vector.into()
                }
            });
            loops.chain(function.find_all(Kind::CALL).into_iter().map(levels_left)).max()
        };
        called_from(self.module, function).into_iter().filter_map(own).max().unwrap_or(0)
    }

    fn suits(&self, call: Op, callee: Op) -> bool {
        let passed = call.operands()[1..].iter().map(|it| it.ty()).collect();
        let has_code =
            symbols::is_defined(callee) && (routines::is_routine(callee) || callee.has(mark::CANDIDATE));
        (has_code || routines::bound_name(callee).is_some())
            && callee.signature() == (passed, call.results().first().map(|it| it.ty()))
            && self.levels_needed(callee) <= levels_left(call)
    }

    /// The address that chooses the callee, and the choices.
    fn cases(&self, call: Op) -> (Value, Vec<Case>) {
        let load = call.operand(0).definition();
        let Some((load, (record, field))) = load.zip(load.and_then(field_of)) else {
            let callees = self.pointed_to.iter().filter(|&&it| self.suits(call, it));
            return (call.operand(0), callees.map(|&it| (it, vec![symbols::name(it)])).collect());
        };
        let mut cases: Vec<Case> = Vec::new();
        for member in self.family(load) {
            let Some(callee) = fields(member).get(field).and_then(|name| self.module.symbol(name)) else {
                continue;
            };
            match cases.iter_mut().find(|it| it.0 == callee) {
                Some((_, keys)) => keys.push(symbols::name(member)),
                None => cases.push((callee, vec![symbols::name(member)])),
            }
        }
        cases.retain(|&(callee, _)| self.suits(call, callee));
        (record, cases)
    }

    fn is_among(&self, b: Builder, key: Value, symbols: &[&str]) -> Value {
        let is = |symbol: &&str| b.compare(IntTest::Eq, key, host_address(self.module, b, symbol));
        symbols.iter().map(is).fold(b.bool(false), |any, next| b.or(any, next))
    }

    fn stop_unless_any(&self, b: Builder, tests: &[Value], message: &str) {
        let (file, line, _) = b.location().position().unwrap_or(("unknown", 0, 0));
        b.when(b.not(tests.iter().fold(b.bool(false), |any, &next| b.or(any, next))), |b| {
            let arguments =
                [self.module.c_string(b, message), self.module.c_string(b, file), b.i32(line as i32)];
            self.module.call(b, "_FortranAReportFatalUserError", &arguments, None);
        });
    }

    fn switch(&self, call: Op, key: Value, cases: &[Case]) {
        let (b, result) = (Builder::before(call), call.results().first().map(|it| it.ty()));
        let tests: Vec<Value> = cases.iter().map(|(_, keys)| self.is_among(b, key, keys)).collect();
        self.stop_unless_any(b, &tests, NO_CODE);
        let mut results: Vec<Value> = result.map(|ty| b.undefined(ty)).into_iter().collect();
        for (&(callee, _), is_chosen) in cases.iter().zip(tests) {
            let direct = |b: Builder| b.call(symbols::name(callee), &call.operands()[1..], result).results();
            results = if cases.len() == 1 { direct(b) } else { b.choose(is_chosen, direct, |_| results) };
        }
        call.replace_with(&results);
    }

    /// What is left to ask of a function in a record is whether there is one.
    fn read_field(&self, load: Op) {
        let Some((record, field)) = field_of(load).filter(|_| !load.result().is_unused()) else {
            return load.erase();
        };
        let (b, family) = (Builder::before(load), self.family(load));
        let tests: Vec<Value> =
            family.iter().map(|&it| self.is_among(b, record, &[symbols::name(it)])).collect();
        self.stop_unless_any(b, &tests, NO_TYPE);
        let held = family.into_iter().zip(tests).filter_map(|(member, is_it)| {
            let symbol = fields(member).get(field).copied().filter(|name| !name.is_empty())?;
            Some((is_it, if field == PARENT { host_address(self.module, b, symbol) } else { record }))
        });
        load.replace_with(&[held.fold(b.null(), |other, (is_it, value)| b.select(is_it, value, other))]);
    }
}

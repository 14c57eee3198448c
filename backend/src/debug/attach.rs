//! Turns the scopes and labels of a module in the llvm dialect into what MLIR's translation takes.

use super::Units;
use super::metadata::Node;
use super::writer::{Home, Style, Writer};
use crate::names::mark;
use crate::rewrite::symbols;
use accc_ir::debug::{Held, Id};
use accc_ir::{Attribute, Block, Builder, Error, Kind, Linkage, Location, Module, Op, Type, Value};
use std::collections::HashMap;

/// The declaration that takes each function's list of variables through the translation.
pub(crate) const CARRIER: &str = "accc.retained";

/// Each frame's position and scope, from the innermost.
type Place = Vec<(Location, Node)>;

/// Tells LLVM where a variable is.
struct Record {
    at: Builder,
    /// It holds for the whole function, not just from here on.
    is_lasting: bool,
    value: Value,
    variable: Node,
    expression: Node,
    place: Place,
}

/// A function that is a procedure, or a part of one. The compiler's own have no lines, so a debugger steps over them.
#[derive(Clone, Copy)]
struct Function<'a> {
    op: Op,
    units: &'a Units,
    procedure: Id,
}

pub(crate) fn attach(module: &Module, units: &Units, style: Style) -> Result<(), Error> {
    let mut writer = Writer::new(module, units, style);
    writer.own_modules();
    let (mut placed, mut records): (Vec<(Place, Vec<Op>)>, _) = (Vec::new(), Vec::new());
    for op in symbols::functions(module) {
        let Some((procedure, _)) = op.location().scope().and_then(|it| units.procedure(it)) else { continue };
        let function = Function { op, units, procedure };
        let labelled = function.labelled();
        writer.located.extend(labelled.iter().map(|&(id, ..)| (symbols::name(op), id)));
        if style == Style::Unoptimised {
            op.blocks().into_iter().for_each(keep_branch_on_last_line);
        }
        placed.push((
            vec![(op.location().in_scope(None), writer.scope((symbols::name(op), procedure)))],
            vec![op],
        ));
        let mut known = HashMap::new();
        for inner in op.walk().into_iter().skip(1) {
            // LLVM cannot inline a call that has no place.
            let location = inner.location();
            if location.position().is_some() || inner.is(Kind::CALL) {
                let index = *known.entry(location).or_insert_with(|| {
                    placed.push((function.place(&mut writer, location), Vec::new()));
                    placed.len() - 1
                });
                placed[index].1.push(inner);
            }
        }
        records.extend(
            labelled.into_iter().filter_map(|(id, value, at)| function.record(&mut writer, id, value, at)),
        );
    }
    let carrier = writer.carrier();
    let nodes = writer.text.parse()?;
    let location = |place: &Place| {
        let frames = place.iter().map(|&(position, scope)| position.with_metadata(nodes[scope.0]));
        frames.reduce(Location::called_from).unwrap_or_else(Location::unknown)
    };
    for (place, ops) in &placed {
        let location = location(place);
        ops.iter().for_each(|op| op.set_location(location));
    }
    for Record { at, is_lasting, value, variable, expression, place } in records {
        let name = if is_lasting { "llvm.intr.dbg.declare" } else { "llvm.intr.dbg.value" };
        let op = at.located(location(&place)).op(name).operands(&[value]);
        op.attribute("varInfo", nodes[variable.0]).attribute("locationExpr", nodes[expression.0]).build();
    }
    if let Some(carrier) = carrier {
        module.declare(CARRIER, &[], None).set_location(Location::unknown().with_metadata(nodes[carrier.0]));
    }
    attach_statics(module, &writer.statics, &nodes);
    Ok(())
}

/// The branch out of an arm has the place of its `if`, to which a debugger would step back.
fn keep_branch_on_last_line(block: Block) {
    let line = |op: &Op| op.location().position().map(|it| it.1);
    if let [.., last, branch] = block.ops()[..]
        && branch.is(Kind::LLVM_BRANCH)
        && line(&branch) < line(&last)
    {
        branch.set_location(last.location());
    }
}

impl<'a> Function<'a> {
    /// Each frame of a location as a position, a function's symbol and a scope. Inlined code that has no scope counts as
    /// its call.
    fn frames(self, location: Location) -> Vec<(Location, &'a str, Id)> {
        let mut frames: Vec<Location> = location.frames().collect();
        let outermost = frames.pop().unwrap_or(location);
        let inlined = frames.into_iter().filter_map(|frame| {
            let scope = frame.scope().filter(|_| frame.position().is_some())?;
            Some((frame, self.units.procedure(scope)?.1.symbol.as_str(), scope))
        });
        let is_own = |scope: &Id| self.units.procedure(*scope).is_some_and(|it| it.0 == self.procedure);
        let scope = outermost.scope().filter(is_own).unwrap_or(self.procedure);
        let directive = self.op.has(mark::STEERS_KERNELS).then(|| self.units.directive(scope)).flatten();
        let (outermost, scope) = directive.unwrap_or((outermost, scope));
        inlined.chain([(outermost, symbols::name(self.op), scope)]).collect()
    }

    fn place(self, writer: &mut Writer<'a>, location: Location) -> Place {
        self.place_frames(writer, &self.frames(location))
    }

    fn place_frames(self, writer: &mut Writer<'a>, frames: &[(Location, &'a str, Id)]) -> Place {
        let (own_file, ..) = self.op.location().position().unwrap_or_default();
        let place = |&(frame, symbol, scope): &(Location, &'a str, Id)| {
            let (file, line, column) = frame.position().unwrap_or((own_file, 0, 0));
            (Location::new(file, line, column), writer.scope_in_file((symbol, scope), file))
        };
        frames.iter().map(place).collect()
    }

    /// Each variable that has a place, with its value and the position from which that holds.
    fn labelled(self) -> Vec<(Id, Value, Builder)> {
        let start = Builder::at_start(self.op.body(), self.op.location());
        let mut labelled = Vec::new();
        for value in self.op.body().arguments() {
            labelled.extend(value.labels().into_iter().map(|id| (id, value, start)));
        }
        for op in self.op.walk().into_iter().skip(1) {
            let value = || if op.is(Kind::STORE) { Some(op.operand(1)) } else { op.results().pop() };
            labelled
                .extend(op.labels().into_iter().filter_map(|id| Some((id, value()?, Builder::after(op)))));
        }
        // An operation that was copied, or lowered to several, no longer says which value is the variable's.
        let key = |id: Id, at: Builder| (id, at.location().frames().skip(1).collect::<Vec<_>>());
        let mut counts: HashMap<_, usize> = HashMap::new();
        labelled.iter().for_each(|&(id, _, at)| *counts.entry(key(id, at)).or_default() += 1);
        labelled.retain(|&(id, _, at)| counts[&key(id, at)] == 1);
        labelled
    }

    fn record(self, writer: &mut Writer<'a>, id: Id, value: Value, at: Builder) -> Option<Record> {
        let variable = self.units.variable(id).filter(|_| writer.has_variables(id.unit))?;
        let (scope, mut frames) = (Id { index: variable.scope, ..id }, self.frames(at.location()));
        let (_, symbol, current) = &mut frames[0];
        (self.units.procedure(*current)?.0 == self.units.procedure(scope)?.0).then_some(())?;
        let symbol = *symbol;
        *current = scope;
        let place = self.place_frames(writer, &frames);

        let memory = value.defined_by(Kind::ALLOCA);
        let is_slot = memory.is_some_and(|it| it.has(mark::SLOT));
        let steps = usize::from(is_slot) + usize::from(matches!(variable.held, Held::InMemory));
        let is_lasting = steps > 0 && memory.is_some_and(|it| it.labels().contains(&id));
        let expression = writer.text.expression(&vec!["deref"; steps - usize::from(is_lasting)]);
        Some(Record { at, is_lasting, value, variable: writer.variable((symbol, id))?, expression, place })
    }
}

fn attach_statics<'a>(module: &Module, statics: &[(Home<'a>, Node)], nodes: &[Attribute]) {
    let mut constants = HashMap::new();
    let mut constant =
        |bytes: &'a [u8]| *constants.entry(bytes).or_insert_with(|| define_constant(module, bytes));
    let mut lists: HashMap<Op, Vec<Attribute>> = HashMap::new();
    for (home, node) in statics {
        let global = match *home {
            Home::Symbol(name) => module.symbol(name),
            Home::Bytes(bytes) => Some(constant(bytes)),
            // LLVM lists only what some global brings along.
            Home::Nowhere => Some(constant(&[])),
        };
        global.inspect(|&it| lists.entry(it).or_default().push(nodes[node.0]));
    }
    lists.into_iter().for_each(|(global, list)| global.set_attribute("dbg_exprs", Attribute::array(&list)));
}

/// No code uses it, so keeping it changes none.
fn define_constant(module: &Module, bytes: &[u8]) -> Op {
    let ty = Type::array(Type::i8(), bytes.len() as u64);
    let global = module.global(Location::unknown(), &module.unused_name("shown"), ty, Linkage::Internal, 16);
    global.mark("constant");
    global.set_attribute("value", Attribute::string(bytes));
    global
}

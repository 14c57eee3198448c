//! One instruction: its operands, and what it does.

use std::ops::Range;

use super::opcode::Opcode;
use super::scope::{Scope, Symbol};
use super::tokens::Tokens;
use super::{
    Access, Callee, Exchange, Instruction, Kind, Lanes, Operation, Register, Result, Sharing, Shuffle,
    Source, Space, Type, float, integer, lanewise,
};

enum Operand<'a> {
    Name(&'a str),
    Number(u64),
    /// `[name+offset]`, or `[offset]`.
    Address(Option<&'a str>, u64),
    /// In braces or parentheses, or `a|b`.
    List(Vec<Operand<'a>>),
}

impl<'a> Operand<'a> {
    fn read(tokens: &mut Tokens<'a>) -> Result<Self> {
        if tokens.is_at_number() {
            return tokens.number().map(Self::Number);
        }
        Ok(match tokens.next()? {
            "{" => Self::List(tokens.list("}", Self::read)?),
            "(" => Self::List(tokens.list(")", Self::read)?),
            "[" => {
                let name = if tokens.is_at_number() { None } else { Some(tokens.next()?) };
                let offset = if name.is_none() || tokens.take("+") { tokens.number()? } else { 0 };
                tokens.expect("]")?;
                Self::Address(name, offset)
            }
            name if tokens.take("|") => Self::List(vec![Self::Name(name), Self::Name(tokens.next()?)]),
            name => Self::Name(name),
        })
    }

    fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            single => std::slice::from_ref(single),
        }
    }
}

/// `first` is the instruction's first token.
pub(super) fn decode<'a>(first: &'a str, tokens: &mut Tokens<'a>, scope: &mut Scope) -> Result<Instruction> {
    let (line, mut decoder) = (tokens.line, Decoder { scope });
    let (guard, text) = match first {
        "@" => {
            let runs_on = !tokens.take("!");
            (Some((decoder.register(&Operand::Name(tokens.next()?))?, runs_on)), tokens.next()?)
        }
        _ => (None, first),
    };
    let (mut opcode, operands) = (Opcode::new(text), tokens.list(";", Operand::read)?);
    match decoder.operation(&mut opcode, &operands) {
        Ok(operation) if opcode.is_used_up() => Ok(Instruction { guard, operation, line }),
        Err(message) if message != UNKNOWN => Err(message),
        _ => Err(format!("{UNKNOWN} `{text}`")),
    }
}

const UNKNOWN: &str = "unknown instruction";

fn known<T>(meaning: Option<T>) -> Result<T> {
    meaning.ok_or_else(|| UNKNOWN.to_owned())
}

fn take_space(opcode: &mut Opcode) -> Space {
    let named = opcode.take_with(|word| match word {
        "global" => Some(Space::Global),
        "shared" => Some(Space::Shared),
        "local" => Some(Space::Local),
        "param" => Some(Space::Parameter),
        _ => None,
    });
    named.unwrap_or(Space::Generic)
}

struct Decoder<'a, 'b> {
    scope: &'a mut Scope<'b>,
}

impl Decoder<'_, '_> {
    fn source(&mut self, operand: &Operand) -> Result<Source> {
        match *operand {
            Operand::Name(name) => self.scope.value(name),
            Operand::Number(number) => Ok(self.scope.constant(number)),
            _ => known(None),
        }
    }

    /// Filled up with zeros.
    fn sources<const N: usize>(&mut self, operands: &[Operand]) -> Result<[Source; N]> {
        let mut sources = [self.scope.constant(0); N];
        for (position, operand) in operands.iter().enumerate() {
            *known(sources.get_mut(position))? = self.source(operand)?;
        }
        Ok(sources)
    }

    fn symbol(&self, operand: &Operand) -> Result<Symbol> {
        match operand {
            Operand::Name(name) => self.scope.find(name),
            _ => known(None),
        }
    }

    fn register(&mut self, operand: &Operand) -> Result<Register> {
        if matches!(operand, Operand::Name("_")) {
            return Ok(self.scope.new_register());
        }
        match self.symbol(operand)? {
            Symbol::Register(register) => Ok(register),
            _ => known(None),
        }
    }

    fn registers(&mut self, operand: &Operand) -> Result<Vec<Register>> {
        operand.items().iter().map(|item| self.register(item)).collect()
    }

    fn operation(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<Operation> {
        Ok(match (opcode.name, operands) {
            ("ld", [results, address]) => Operation::Load {
                access: self.access(opcode, address, results)?,
                results: self.registers(results)?,
            },
            ("st", [address, values]) => Operation::Store {
                access: self.access(opcode, address, values)?,
                values: values.items().iter().map(|value| self.source(value)).collect::<Result<_>>()?,
            },
            ("atom", [result, address, operands @ ..]) => {
                self.atomic(opcode, Some(result), address, operands)?
            }
            ("red", [address, operands @ ..]) => self.atomic(opcode, None, address, operands)?,
            ("membar", []) if opcode.take_any(&["gl", "sys"]).is_some() => {
                Operation::Fence { acquires: true, releases: true }
            }
            ("fence", []) if opcode.take_any(&["gpu", "sys"]).is_some() => {
                let order = opcode.take_any(&["sc", "acq_rel", "acquire", "release"]);
                Operation::Fence { acquires: order != Some("release"), releases: order != Some("acquire") }
            }
            ("bra" | "brx" | "call" | "ret", _) => {
                opcode.take("uni");
                self.transfer(opcode, operands)?
            }
            ("exit", []) => Operation::Exit,
            ("trap", []) => Operation::Trap,
            ("activemask", [result]) if opcode.take("b32") => {
                Operation::ActiveLanes { result: self.register(result)? }
            }
            ("bar" | "shfl" | "vote", [operands @ .., last]) if opcode.take("sync") => {
                if opcode.name == "bar" && !opcode.take("warp") {
                    return known(
                        matches!((operands, last), ([], Operand::Number(0))).then_some(Operation::Barrier),
                    );
                }
                Operation::Meet { members: self.source(last)?, exchange: self.exchange(opcode, operands)? }
            }
            ("mov", [Operand::List(parts), whole]) => {
                let width = known(opcode.take_type())?.bits as usize / parts.len().max(1);
                Operation::ComputeSeveral {
                    results: self.registers(&operands[0])?,
                    sources: self.sources(std::slice::from_ref(whole))?,
                    function: Box::new(move |[whole, ..]| {
                        std::array::from_fn(|at| whole.unbounded_shr((at * width) as u32))
                    }),
                }
            }
            ("mov", [whole, Operand::List(parts)]) => {
                let part = Type {
                    kind: Kind::Unsigned,
                    bits: known(opcode.take_type())?.bits / parts.len().max(1) as u32,
                };
                let pack = move |parts: [u64; 4]| {
                    parts.iter().rfold(0u64, |all, &next| all.unbounded_shl(part.bits) | part.extend(next))
                };
                Operation::Compute {
                    result: self.register(whole)?,
                    sources: self.sources(parts)?,
                    function: lanewise(pack),
                }
            }
            (_, [result, operands @ ..]) => self.computation(opcode, result, operands)?,
            _ => return known(None),
        })
    }

    fn computation(
        &mut self,
        opcode: &mut Opcode,
        result: &Operand,
        operands: &[Operand],
    ) -> Result<Operation> {
        let (result, mut sources) = (self.register(result)?, self.sources(operands)?);
        let name = opcode.name;
        let function = match name {
            "isspacep" => {
                let space = take_space(opcode);
                lanewise(move |[address]| (Space::of_generic(address) == space).into())
            }
            _ if let Some(half) = opcode.take_with(|word| Type::named(word.strip_suffix("x2")?)) => {
                known(integer::on_halves(opcode, half))?
            }
            "cvta" if opcode.take("u64") => {
                let window = take_space(opcode).window();
                let shift = if opcode.take("to") { window.wrapping_neg() } else { window };
                lanewise(move |[address]| address.wrapping_add(shift))
            }
            _ => {
                let ty = known(opcode.take_type())?;
                let sets_carry = opcode.take("cc");
                if sets_carry || matches!(name, "addc" | "subc" | "madc") {
                    let carry = self.scope.carry;
                    if name.ends_with('c') {
                        sources[3] = Source::Register(carry);
                    }
                    let results = if sets_carry { vec![result, carry] } else { vec![result] };
                    return Ok(Operation::ComputeSeveral {
                        results,
                        sources,
                        function: known(integer::with_carry(opcode, ty))?,
                    });
                }
                known(match name {
                    "mov" => Some(lanewise(|[value]| value)),
                    "selp" => Some(lanewise(|[yes, no, choice]| if choice & 1 != 0 { yes } else { no })),
                    "cvt" => opcode.take_type().and_then(|from| float::conversion(opcode, from, ty)),
                    _ if ty.kind == Kind::Float => float::operation(opcode, ty),
                    _ => integer::operation(opcode, ty),
                })?
            }
        };
        Ok(Operation::Compute { result, sources, function })
    }

    fn access(&mut self, opcode: &mut Opcode, address: &Operand, data: &Operand) -> Result<Access> {
        let count = opcode.take_with(|word| word.strip_prefix('v')?.parse().ok()).unwrap_or(1);
        let (&Operand::Address(name, offset), true) = (address, count == data.items().len()) else {
            return known(None);
        };
        let (space, element) = (take_space(opcode), known(opcode.take_type())?);
        let base = match name {
            Some(name) if space == Space::Parameter => {
                let place = self.parameter(&Operand::Name(name))?;
                if offset.saturating_add((count * element.bytes()) as u64) > place.len() as u64 {
                    return Err(format!("this reaches past the end of `{name}`"));
                }
                self.scope.constant(place.start as u64)
            }
            Some(name) => self.scope.value(name)?,
            None => self.scope.constant(0),
        };
        let order = opcode.take_any(&["volatile", "relaxed", "acquire", "release", "acq_rel"]);
        opcode.take_any(&["gpu", "sys"]);
        let sharing = match order {
            None if opcode.name == "ld" && space == Space::Global && opcode.take("nc") => Sharing::ReadOnly,
            None if matches!(opcode.name, "ld" | "st") => Sharing::Weak,
            _ => Sharing::Strong,
        };
        let [acquires, releases] =
            ["acquire", "release"].map(|half| order == Some(half) || order == Some("acq_rel"));
        Ok(Access { space, base, offset, element, sharing, acquires, releases })
    }

    fn atomic(
        &mut self,
        opcode: &mut Opcode,
        result: Option<&Operand>,
        address: &Operand,
        operands: &[Operand],
    ) -> Result<Operation> {
        let mut access = self.access(opcode, address, known(operands.first())?)?;
        let name = known(opcode.take_any(&["add", "and", "or", "xor", "min", "max", "exch", "cas"]))?;
        if matches!(name, "cas" | "and" | "or" | "xor") {
            access.sharing = Sharing::Bytewise;
        }
        let update = match access.element.kind {
            Kind::Float => known((name == "add").then(|| float::atomic_sum(access.element)))?,
            _ => integer::atomic(name, access.element),
        };
        let result = result.map(|result| self.register(result)).transpose()?;
        Ok(Operation::Atomic { result, operands: self.sources(operands)?, update, access })
    }

    fn parameter(&self, operand: &Operand) -> Result<Range<usize>> {
        match self.symbol(operand)? {
            Symbol::Parameter(place) => Ok(place),
            _ => known(None),
        }
    }

    fn transfer(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<Operation> {
        Ok(match (opcode.name, operands) {
            ("ret", []) => Operation::Return,
            ("bra", [Operand::Name(label)]) => {
                Operation::Branch { index: None, targets: vec![self.scope.label(label)] }
            }
            ("brx", [index, labels]) if opcode.take("idx") => match self.symbol(labels)? {
                Symbol::Labels(targets) => Operation::Branch { index: Some(self.source(index)?), targets },
                _ => return known(None),
            },
            ("call", [Operand::List(results), rest @ ..]) => self.call(results.first(), rest)?,
            ("call", _) => self.call(None, operands)?,
            _ => return known(None),
        })
    }

    fn call(&mut self, result: Option<&Operand>, operands: &[Operand]) -> Result<Operation> {
        let target = known(operands.first())?;
        let callee = match (target, self.symbol(target)?) {
            (Operand::Name("malloc"), _) => Callee::Malloc,
            (Operand::Name("free"), _) => Callee::Free,
            (_, Symbol::Function(index)) => Callee::Function(index),
            _ => Callee::Address(self.source(target)?),
        };
        let arguments = operands.get(1).map_or(&[][..], Operand::items);
        Ok(Operation::Call {
            callee,
            arguments: arguments.iter().map(|argument| self.parameter(argument)).collect::<Result<_>>()?,
            result: result.map(|result| self.parameter(result)).transpose()?,
        })
    }

    fn exchange(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<Exchange> {
        Ok(match (opcode.name, operands) {
            ("bar", []) => Exchange::Memory,
            ("shfl", [results, sources @ ..]) if opcode.take("b32") => {
                let mode = opcode.take_with(|word| match word {
                    "up" => Some(Shuffle::Up),
                    "down" => Some(Shuffle::Down),
                    "bfly" => Some(Shuffle::Butterfly),
                    "idx" => Some(Shuffle::Index),
                    _ => None,
                });
                let results = self.registers(results)?;
                let (result, in_range) = (*known(results.first())?, results.get(1).copied());
                Exchange::Shuffle { mode: known(mode)?, result, in_range, sources: self.sources(sources)? }
            }
            ("vote", [result, predicate]) => {
                let count: fn(Lanes, Lanes) -> u64 = match known(opcode.take_any(&["any", "all", "ballot"]))?
                {
                    "any" => |yes, _| (yes != 0).into(),
                    "all" => |yes, voters| (yes == voters).into(),
                    _ => |yes, _| yes.into(),
                };
                opcode.take_type();
                Exchange::Vote { result: self.register(result)?, predicate: self.source(predicate)?, count }
            }
            _ => return known(None),
        })
    }
}

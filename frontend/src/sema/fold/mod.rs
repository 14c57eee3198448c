//! Computes expressions at compile time. Whatever cannot be computed, for any reason, is `None`.

mod array;
mod complex;
mod inquiry;
mod place;
mod scalar;
mod wide;

pub(super) use inquiry::type_property;
pub(super) use place::Access;
pub(super) use scalar::{compare, from_bits, integer};
pub(super) use wide::literal as wide_literal;

use crate::tree::{
    BLANK, ExprId, ExprKind, Intrinsic, IntrinsicClass, Item, Length, Program, Storage, Type, Value, VarId,
};

/// The most elements that a constant may have.
pub(super) const MAX_ELEMENTS: usize = 1 << 22;

pub(super) struct Folder<'p> {
    program: &'p Program,
    /// The values of the implied-do variables in scope.
    indices: Vec<(VarId, i64)>,
    /// The most elements that a result may have.
    limit: usize,
    /// How many more turns of an implied do may be taken.
    turns: usize,
    /// The innermost expression that could not be computed.
    pub(super) culprit: Option<ExprId>,
    pub(super) too_large: bool,
    /// An integer that overflows wraps around.
    wraps: bool,
}

/// Cuts or pads each string.
pub(super) fn with_length(value: &Value, length: usize) -> Value {
    let fit = |parts: &[&Value]| match parts[0] {
        Value::Character(text) => Some(Value::Character(
            text.iter().copied().chain(std::iter::repeat(BLANK)).take(length).collect(),
        )),
        _ => None,
    };
    elementwise(&[value], fit).unwrap_or_else(|| value.clone())
}

/// What a pointer can be initialised to point at.
pub(super) fn static_target(program: &Program, expr: ExprId) -> Option<Value> {
    match &program[expr].kind {
        ExprKind::Constant(Value::Null) => Some(Value::Null),
        ExprKind::Procedure(procedure) if program[*procedure].host.is_none() => {
            Some(Value::Procedure(*procedure))
        }
        ExprKind::Designator(designator) => {
            let base = &program[designator.base];
            let mut fixed =
                matches!(base.storage, Storage::Static { .. }) && !base.pointer && !base.allocatable;
            designator.for_each_expr(&mut |subscript| fixed &= program.constant(subscript).is_some());
            fixed.then_some(Value::Target(expr))
        }
        _ => None,
    }
}

fn elementwise(operands: &[&Value], mut compute: impl FnMut(&[&Value]) -> Option<Value>) -> Option<Value> {
    let Some(model) = operands.iter().find(|operand| matches!(operand, Value::Array(_))) else {
        return compute(operands);
    };
    if operands
        .iter()
        .any(|operand| matches!(operand, Value::Array(array) if array.extents != model.extents()))
    {
        return None;
    }
    let element = |index: usize| {
        let scalars: Vec<_> = operands
            .iter()
            .map(|&it| if let Value::Array(array) = it { &array.elements[index] } else { it })
            .collect();
        compute(&scalars)
    };
    Some(Value::array(
        model.extents().to_vec(),
        (0..model.elements().len()).map(element).collect::<Option<_>>()?,
    ))
}

fn as_integer(value: &Value) -> Option<i64> {
    if let Value::Integer(value) = value { i64::try_from(*value).ok() } else { None }
}

impl<'p> Folder<'p> {
    pub(super) fn wrapping(self, wraps: bool) -> Self {
        Folder { wraps, ..self }
    }

    /// An operation's result keeps all its digits until it is converted or stored, as programs for gfortran expect.
    fn widened(&self, ty: Type) -> Type {
        if self.wraps && matches!(ty, Type::Integer(_)) { Type::Integer(16) } else { ty }
    }

    fn converted(&self, value: &Value, ty: Type) -> Option<Value> {
        match scalar::convert(value, self.widened(ty))? {
            Value::Integer(number) => from_bits(number, ty),
            other => Some(other),
        }
    }

    pub(super) fn new(program: &'p Program, limit: usize) -> Folder<'p> {
        Folder {
            program,
            indices: Vec::new(),
            limit,
            turns: limit.saturating_mul(2),
            culprit: None,
            too_large: false,
            wraps: false,
        }
    }

    pub(super) fn value(&mut self, id: ExprId) -> Option<Value> {
        let value = self.compute(id);
        self.culprit = if value.is_some() { None } else { self.culprit.or(Some(id)) };
        value
    }

    fn integer(&mut self, id: ExprId) -> Option<i64> {
        as_integer(&self.value(id)?)
    }

    /// Passes on a count of elements that is within the limit.
    fn allow(&mut self, count: i64) -> Option<usize> {
        let count = usize::try_from(count).ok()?;
        self.too_large |= count > self.limit;
        (count <= self.limit).then_some(count)
    }

    fn compute(&mut self, id: ExprId) -> Option<Value> {
        let program = self.program;
        let (expr, ty) = (&program[id], program[id].ty);
        match &expr.kind {
            ExprKind::Constant(value) => Some(value.clone()),
            ExprKind::Designator(designator) => {
                let base = &program[designator.base];
                match base.storage {
                    Storage::Constant { .. } => self.part(base, base.initial.as_ref()?, &designator.steps),
                    _ => self
                        .indices
                        .iter()
                        .rfind(|(index, _)| *index == designator.base)
                        .map(|&(_, value)| Value::Integer(value.into())),
                }
            }
            ExprKind::Parentheses(inner) => self.value(*inner),
            ExprKind::Unary(op, operand) => {
                elementwise(&[&self.value(*operand)?], |it| scalar::unary(*op, it[0], self.widened(ty)))
            }

            ExprKind::Convert(operand) => {
                elementwise(&[&self.value(*operand)?], |it| self.converted(it[0], ty))
            }
            ExprKind::Binary(op, left, right) => {
                elementwise(&[&self.value(*left)?, &self.value(*right)?], |it| {
                    scalar::binary(*op, it[0], it[1], self.widened(ty))
                })
            }
            ExprKind::Compare(comparison, left, right) => {
                elementwise(&[&self.value(*left)?, &self.value(*right)?], |it| {
                    scalar::compare(*comparison, it[0], it[1]).map(Value::Logical)
                })
            }
            ExprKind::Intrinsic(intrinsic, arguments) if intrinsic.class() == IntrinsicClass::Inquiry => {
                self.inquiry(*intrinsic, arguments, ty)
            }

            ExprKind::Intrinsic(intrinsic, arguments) if intrinsic.class() == IntrinsicClass::Elemental => {
                let values =
                    arguments.iter().flatten().map(|&it| self.value(it)).collect::<Option<Vec<_>>>()?;
                let types: Vec<_> = arguments.iter().flatten().map(|&it| program[it].ty).collect();
                elementwise(&values.iter().collect::<Vec<_>>(), |it| match intrinsic {
                    Intrinsic::Bge | Intrinsic::Bgt | Intrinsic::Ble | Intrinsic::Blt => {
                        scalar::compare_bits(*intrinsic, it, &types)
                    }
                    _ => scalar::intrinsic(*intrinsic, it, *types.first()?, ty),
                })
            }
            ExprKind::Intrinsic(intrinsic, arguments) => self.transform(*intrinsic, arguments, ty, expr.rank),
            ExprKind::Array { items, length } => {
                let mut elements = Vec::new();
                self.items(items, &mut elements)?;
                let length = match (length, elements.first()) {
                    (Some(length), _) => {
                        Some(self.integer(*length).and_then(|length| self.allow(length.max(0)))?)
                    }
                    (None, Some(Value::Character(first))) => Some(first.len()),
                    _ => None,
                };
                let array = Value::array(vec![elements.len() as i64], elements);
                Some(length.map_or(array.clone(), |length| with_length(&array, length)))
            }
            ExprKind::Structure(parts) => {
                let values = program[ty.derived()?].components.iter().zip(parts).map(|(component, &part)| {
                    match component.ty {
                        _ if component.pointer => static_target(program, part)
                            .filter(|it| *it == Value::Null || self.limit > 1 << 12),
                        _ if component.allocatable => self.value(part).filter(|value| *value == Value::Null),
                        Type::Character(_, Length::Constant(length)) => {
                            Some(with_length(&self.value(part)?, self.allow(length as i64)?))
                        }
                        _ => self.value(part),
                    }
                });
                values.collect::<Option<_>>().map(Value::Structure)
            }
            ExprKind::Call(_) | ExprKind::Reusing { .. } | ExprKind::Procedure(_) => None,
        }
    }

    fn items(&mut self, items: &[Item], elements: &mut Vec<Value>) -> Option<()> {
        for item in items {
            match item {
                Item::Value(value) => elements.extend_from_slice(self.value(*value)?.elements()),
                Item::ImpliedDo { control, items } => {
                    let (start, end, step) = (
                        self.integer(control.start)?,
                        self.integer(control.end)?,
                        self.integer(control.step)?,
                    );
                    for turn in 0..self.allow(crate::tree::trip_count(start, end, step)?)? {
                        self.too_large |= self.turns == 0;
                        self.turns = self.turns.checked_sub(1)?;
                        self.indices.push((control.variable, start + turn as i64 * step));
                        let outcome = self.items(items, elements);
                        self.indices.pop();
                        outcome?;
                    }
                }
            }
            self.allow(elements.len() as i64)?;
        }
        Some(())
    }
}

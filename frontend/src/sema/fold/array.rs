//! Transformational intrinsics.

use super::{Folder, as_integer, inquiry, scalar};
use crate::tree::Intrinsic::{self, *};
use crate::tree::{BLANK, BinaryOp, Comparison, Expr, ExprId, ExprKind, Length, Type, UnaryOp, Value};

const TRUE: Value = Value::Logical(true);

/// An element of an array, or the scalar that stands for all of them.
fn at(value: &Value, index: usize) -> Option<&Value> {
    if let Value::Array(array) = value { array.elements.get(index) } else { Some(value) }
}

fn integers(value: &Value) -> Option<Vec<i64>> {
    value.elements().iter().map(as_integer).collect()
}

/// The element positions along one dimension, for each combination of the others.
fn lines(extents: &[i64], dimension: usize) -> Option<Vec<Vec<usize>>> {
    let size = |extents: &[i64]| extents.iter().product::<i64>() as usize;
    let length = *extents.get(dimension)? as usize;
    let (inner, outer) = (size(&extents[..dimension]), size(&extents[dimension + 1..]));
    let line = |index: usize| {
        (0..length).map(|step| index % inner + (index / inner * length + step) * inner).collect()
    };
    Some((0..inner * outer).map(line).collect())
}

fn zero(ty: Type) -> Option<Value> {
    match ty {
        Type::Character(_, Length::Constant(length)) => {
            Some(Value::Character(vec![BLANK; length as usize].into()))
        }
        _ => scalar::convert(&Value::Integer(0), ty),
    }
}

fn dot<'v>(pairs: impl Iterator<Item = (Value, &'v Value)>, ty: Type) -> Option<Value> {
    let (times, plus) = if matches!(ty, Type::Logical(_)) {
        (BinaryOp::And, BinaryOp::Or)
    } else {
        (BinaryOp::Multiply, BinaryOp::Add)
    };
    pairs
        .into_iter()
        .try_fold(zero(ty)?, |sum, (a, b)| scalar::binary(plus, &sum, &scalar::binary(times, &a, b, ty)?, ty))
}

impl Folder<'_> {
    pub(super) fn transform(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Option<ExprId>],
        ty: Type,
        rank: u8,
    ) -> Option<Value> {
        if intrinsic == Transfer {
            return self.transfer(arguments, ty, rank);
        }
        let values = arguments
            .iter()
            .map(|it| it.map_or(Some(None), |it| self.value(it).map(Some)))
            .collect::<Option<Vec<_>>>()?;
        let named = |keyword| values.get(intrinsic.position(keyword)?)?.as_ref();
        let number = |keyword, default| named(keyword).map_or(Some(default), as_integer);
        let dimension = usize::try_from(number("dim", 1)?.checked_sub(1)?).ok()?;
        if intrinsic == SelectedRealKind {
            return Some(Value::Integer(inquiry::selected_real_kind(
                number("p", 0)?,
                number("r", 0)?,
                number("radix", 2)?,
            )));
        }
        let first = values.first()?.as_ref()?;
        let (extents, elements) = (first.extents(), first.elements());
        Some(match (intrinsic, first) {
            (SelectedIntKind, _) => Value::Integer(inquiry::selected_int_kind(as_integer(first)?)),
            (SelectedCharKind, _) => {
                Value::Integer(match first.bytes()?.to_ascii_lowercase().trim_ascii_end() {
                    b"ascii" | b"default" => 1,
                    b"iso_10646" => 4,
                    _ => -1,
                })
            }
            (Trim, Value::Character(text)) => Value::Character(scalar::trimmed(text).into()),
            (Repeat, Value::Character(text)) => {
                let copies = number("ncopies", 0)?;
                self.allow(copies.checked_mul(text.len() as i64)?)?;
                Value::Character(text.repeat(usize::try_from(copies).ok()?).into())
            }
            (Transpose, _) => Value::array(
                vec![extents[1], extents[0]],
                lines(extents, 1)?.concat().iter().map(|&it| elements[it].clone()).collect(),
            ),
            (Reshape, _) => {
                self.reshape(elements, integers(named("shape")?)?, named("pad"), named("order"))?
            }
            (Spread, _) => {
                let (copies, mut spread) = (number("ncopies", 0)?.max(0), extents.to_vec());
                let inner = extents.get(..dimension)?.iter().product::<i64>().max(1) as usize;
                self.allow(copies.checked_mul(elements.len().max(1) as i64)?)?;
                spread.insert(dimension, copies);
                Value::array(
                    spread,
                    elements
                        .chunks(inner)
                        .flat_map(|chunk| std::iter::repeat_n(chunk, copies as usize))
                        .flatten()
                        .cloned()
                        .collect(),
                )
            }
            (Pack, _) => {
                let mask = named("mask")?;
                let mut packed: Vec<_> = (0..elements.len())
                    .filter(|&it| at(mask, it) == Some(&TRUE))
                    .map(|it| elements[it].clone())
                    .collect();
                if let Some(vector) = named("vector") {
                    packed.extend_from_slice(vector.elements().get(packed.len()..)?);
                }
                Value::array(vec![packed.len() as i64], packed)
            }
            (Unpack, _) => {
                let mut source = elements.iter();
                super::elementwise(&[named("mask")?, named("field")?], |it| {
                    if *it[0] == TRUE { source.next().cloned() } else { Some(it[1].clone()) }
                })?
            }
            (Cshift | Eoshift, _) => {
                let mut shifted = elements.to_vec();
                for (index, line) in lines(extents, dimension)?.iter().enumerate() {
                    let shift = as_integer(at(named("shift")?, index)?)?;
                    for (step, &position) in line.iter().enumerate() {
                        let from = shift.checked_add(step as i64)?;
                        let from =
                            if intrinsic == Cshift { from.rem_euclid(line.len() as i64) } else { from };
                        shifted[position] = match usize::try_from(from).ok().and_then(|from| line.get(from)) {
                            Some(&from) => elements[from].clone(),
                            None => named("boundary")
                                .map_or_else(|| zero(ty), |boundary| at(boundary, index).cloned())?,
                        };
                    }
                }
                Value::array(extents.to_vec(), shifted)
            }
            (DotProduct, _) => {
                let conjugate = |it: &Value| {
                    match ty {
                        Type::Complex(_) => scalar::intrinsic(Conjg, &[it], ty, ty),
                        _ => None,
                    }
                    .unwrap_or_else(|| it.clone())
                };
                dot(elements.iter().map(conjugate).zip(named("vector_b")?.elements()), ty)?
            }
            (Matmul, _) => {
                let right = named("matrix_b")?;
                let (rows, columns) = (lines(extents, extents.len() - 1)?, lines(right.extents(), 0)?);
                self.allow((rows.len() * columns.len() * columns.first().map_or(1, Vec::len).max(1)) as i64)?;
                let entry = |row: &Vec<usize>, column: &Vec<usize>| {
                    dot(
                        row.iter().zip(column).map(|(&a, &b)| (elements[a].clone(), &right.elements()[b])),
                        ty,
                    )
                };
                let entries = columns.iter().flat_map(|column| rows.iter().map(|row| entry(row, column)));
                Value::array(
                    [&extents[..extents.len() - 1], &right.extents()[1..]].concat(),
                    entries.collect::<Option<_>>()?,
                )
            }
            _ => {
                let mask = named("mask").filter(|_| intrinsic.position("mask") != Some(0));
                let reduction =
                    Reduction { intrinsic, ty, sought: named("value"), back: named("back") == Some(&TRUE) };
                let chosen = |line: &[usize]| -> Vec<_> {
                    line.iter()
                        .enumerate()
                        .filter(|&(_, &it)| mask.is_none_or(|mask| at(mask, it) == Some(&TRUE)))
                        .map(|(step, &it)| (step, &elements[it]))
                        .collect()
                };
                if named("dim").is_none() {
                    return reduction.whole(&chosen(&(0..elements.len()).collect::<Vec<_>>()), extents);
                }
                let mut results = lines(extents, dimension)?
                    .iter()
                    .map(|line| reduction.line(&chosen(line)))
                    .collect::<Option<Vec<_>>>()?;
                if rank == 0 {
                    results.pop()?
                } else {
                    Value::array([&extents[..dimension], &extents[dimension + 1..]].concat(), results)
                }
            }
        })
    }

    fn reshape(
        &mut self,
        source: &[Value],
        extents: Vec<i64>,
        pad: Option<&Value>,
        order: Option<&Value>,
    ) -> Option<Value> {
        let size = self.allow(
            extents
                .iter()
                .try_fold(1i64, |size, &extent| size.checked_mul((extent >= 0).then_some(extent)?))?,
        )?;
        let natural: Vec<i64> = (1..=extents.len() as i64).collect();
        let order = order
            .map_or(Some(natural.clone()), integers)
            .filter(|order| order.len() == natural.len() && natural.iter().all(|it| order.contains(it)))?;
        let mut values = source.iter().chain(pad.map_or(&[][..], Value::elements).iter().cycle());
        let mut elements = vec![Value::Undefined; size];
        for turn in 0..size as i64 {
            let (_, position) =
                order.iter().map(|&it| it as usize - 1).fold((turn, 0), |(rest, position), dimension| {
                    (
                        rest / extents[dimension],
                        position + rest % extents[dimension] * extents[..dimension].iter().product::<i64>(),
                    )
                });
            elements[position as usize] = values.next()?.clone();
        }
        Some(Value::array(extents, elements))
    }

    /// What an expression stores. Those of a `transfer` need not be a value, as with a logical that is neither 0 nor 1.
    fn stored_bytes(&mut self, source: ExprId) -> Option<Vec<u8>> {
        if let Expr { kind: ExprKind::Intrinsic(Transfer, arguments), ty, rank, .. } = &self.program[source] {
            return self.transferred_bytes(arguments, *ty, *rank).map(|(bytes, _)| bytes);
        }
        let (value, from) = (self.value(source)?, self.program[source].ty);
        let from = match (from, value.elements().first()) {
            (Type::Character(kind, _), Some(Value::Character(text))) => {
                Type::Character(kind, Length::Constant(text.len() as u64))
            }
            _ => from,
        };
        let mut bytes =
            vec![0; self.allow(self.program.layout(from)?.size as i64 * value.elements().len() as i64)?];
        let mut plain = true;
        self.program.store_value(&value, from, &mut bytes, &mut |_, _, _| plain = false);
        plain.then_some(bytes)
    }

    /// With the number of elements that they make.
    fn transferred_bytes(
        &mut self,
        arguments: &[Option<ExprId>],
        ty: Type,
        rank: u8,
    ) -> Option<(Vec<u8>, usize)> {
        let (mut bytes, size) = (self.stored_bytes(arguments[0]?)?, self.program.layout(ty)?.size as usize);
        let count = match arguments[2] {
            Some(count) => self.integer(count)?.max(0),
            None => {
                if rank == 0 {
                    1
                } else {
                    bytes.len().div_ceil(size.max(1)) as i64
                }
            }
        };
        bytes.resize(self.allow(count.checked_mul(size as i64)?)?, 0);
        Some((bytes, self.allow(count)?))
    }

    fn transfer(&mut self, arguments: &[Option<ExprId>], ty: Type, rank: u8) -> Option<Value> {
        let (bytes, count) = self.transferred_bytes(arguments, ty, rank)?;
        let size = bytes.len() / count.max(1);
        let mut elements = (0..count)
            .map(|index| self.load(&bytes[index * size..][..size], ty))
            .collect::<Option<Vec<_>>>()?;
        if rank == 0 { elements.pop() } else { Some(Value::array(vec![count as i64], elements)) }
    }

    /// `None` where a `Value` would not give the same bytes back.
    fn load(&self, bytes: &[u8], ty: Type) -> Option<Value> {
        let bits = |bytes: &[u8]| bytes.iter().rfold(0i128, |bits, &byte| bits << 8 | i128::from(byte));
        match ty {
            Type::Character(kind, _) => {
                Some(Value::Character(bytes.chunks(kind.into()).map(|code| bits(code) as u32).collect()))
            }
            Type::Logical(_) => (0..2).contains(&bits(bytes)).then(|| Value::Logical(bits(bytes) == 1)),
            Type::Real(4) if (0x7f80_0001..0x7fc0_0000).contains(&(bits(bytes) & 0x7fff_ffff)) => None,
            Type::Complex(kind) => match bytes
                .chunks(bytes.len() / 2)
                .map(|part| self.load(part, Type::Real(kind)))
                .collect::<Option<Vec<_>>>()?[..]
            {
                [Value::Real(re), Value::Real(im)] => Some(Value::Complex(re, im)),
                [Value::Wide(re), Value::Wide(im)] => Some(Value::WideComplex([re, im].into())),
                _ => None,
            },
            Type::Derived(id) => {
                let parts = self.program[id].components.iter().zip(self.program.component_offsets(id).0).map(
                    |(component, offset)| {
                        let plain = !component.pointer && !component.allocatable;
                        let size = self.program.layout(component.ty).filter(|it| plain && it.size > 0)?.size;
                        let whole =
                            &bytes[offset as usize..][..self.program.entity_layout(component)?.size as usize];
                        let elements =
                            whole.chunks(size as usize).map(|element| self.load(element, component.ty));
                        let mut elements = elements.collect::<Option<Vec<_>>>()?;
                        let extents =
                            self.program.constant_bounds(&component.shape)?.into_iter().map(|it| it.1);
                        if component.rank() == 0 {
                            elements.pop()
                        } else {
                            Some(Value::array(extents.collect(), elements))
                        }
                    },
                );
                parts.collect::<Option<_>>().map(Value::Structure)
            }
            _ => scalar::from_bits(bits(bytes), ty),
        }
    }
}

struct Reduction<'v> {
    intrinsic: Intrinsic,
    ty: Type,
    sought: Option<&'v Value>,
    back: bool,
}

impl Reduction<'_> {
    fn whole(&self, elements: &[(usize, &Value)], extents: &[i64]) -> Option<Value> {
        if !matches!(self.intrinsic, Maxloc | Minloc | Findloc) {
            return self.line(elements);
        }
        let mut rest = self.locate(elements)?.map(|(position, _)| position as i64);
        let subscripts = extents.iter().map(|extent| {
            let subscript = rest.map_or(0, |rest| rest % extent + 1);
            rest = rest.map(|rest| rest / extent);
            Value::Integer(subscript.into())
        });
        Some(Value::array(vec![extents.len() as i64], subscripts.collect()))
    }

    fn locate<'e>(&self, elements: &[(usize, &'e Value)]) -> Option<Option<(usize, &'e Value)>> {
        let better = if matches!(self.intrinsic, Maxloc | Maxval) { Comparison::Gt } else { Comparison::Lt };
        let mut best: Option<(usize, &Value)> = None;
        for &(position, value) in elements {
            let wins = match (self.sought, best) {
                (Some(sought), _) => {
                    scalar::compare(Comparison::Eq, value, sought)? && (self.back || best.is_none())
                }
                (None, None) => true,
                // Any number is better than a NaN.
                (None, Some((_, best))) if scalar::compare(Comparison::Ne, best, best)? => {
                    scalar::compare(Comparison::Eq, value, value)?
                }
                (None, Some((_, best))) => {
                    scalar::compare(better, value, best)?
                        || (self.back && scalar::compare(Comparison::Eq, value, best)?)
                }
            };
            best = if wins { Some((position, value)) } else { best };
        }
        Some(best)
    }

    fn extreme_of_nothing(&self) -> Option<Value> {
        let (ty, largest) = (self.ty, self.intrinsic == Maxval);
        if let Type::Character(kind, Length::Constant(length)) = ty {
            let code = if largest { 0 } else { u32::MAX >> (32 - 8 * kind) };
            return Some(Value::Character(vec![code; length as usize].into()));
        }
        match inquiry::type_property(Huge, ty).filter(|_| ty.is_numeric())? {
            huge if !largest => Some(huge),
            Value::Integer(huge) => Some(Value::Integer(-huge - 1)),
            huge => scalar::unary(UnaryOp::Negate, &huge, ty),
        }
    }

    fn line(&self, elements: &[(usize, &Value)]) -> Option<Value> {
        let (ty, mut values) = (self.ty, elements.iter().map(|&(_, value)| value));
        let (start, op) = match self.intrinsic {
            Maxloc | Minloc | Findloc => {
                return Some(Value::Integer(
                    self.locate(elements)?.map_or(0, |(position, _)| position as i128 + 1),
                ));
            }
            Maxval | Minval => {
                return self
                    .locate(elements)?
                    .map(|(_, value)| value.clone())
                    .or_else(|| self.extreme_of_nothing());
            }
            Count => return scalar::integer(values.filter(|&value| *value == TRUE).count() as i128, ty),
            Norm2 => {
                return values
                    .try_fold(zero(ty)?, |norm, value| {
                        scalar::intrinsic(Hypot, &[&norm, value], ty, Type::Real(ty.kind()?.max(8)))
                    })
                    .and_then(|it| scalar::convert(&it, ty));
            }
            Iall => {
                return values.try_fold(Value::Integer(-1), |all, value| {
                    scalar::intrinsic(Iand, &[&all, value], ty, ty)
                });
            }
            Iany => {
                return values.try_fold(Value::Integer(0), |any, value| {
                    scalar::intrinsic(Ior, &[&any, value], ty, ty)
                });
            }
            Iparity => {
                return values.try_fold(Value::Integer(0), |odd, value| {
                    scalar::intrinsic(Ieor, &[&odd, value], ty, ty)
                });
            }
            Sum => (0, BinaryOp::Add),
            Product => (1, BinaryOp::Multiply),
            All => (1, BinaryOp::And),
            Any => (0, BinaryOp::Or),
            Parity => (0, BinaryOp::Neqv),
            _ => return None,
        };
        values.try_fold(scalar::convert(&Value::Integer(start), ty)?, |total, value| {
            scalar::binary(op, &total, value, ty)
        })
    }
}

//! Reduction operators, and the marker that ties a reduction to its loop or kernel.

use crate::names::{Callee, mark, marker};
use crate::rewrite::effects::is_load;
use crate::rewrite::words;
use accc_ir::{Attribute, Builder, Error, FloatTest, IntTest, Kind, Module, Op, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Multiply,
    Max,
    Min,
    /// Like those two, but a NaN in the variable stays.
    Greater,
    Less,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Equivalent,
    NotEquivalent,
}

/// With the acc dialect's keywords, where it has them.
const OPERATORS: [(&str, Operator); 13] = [
    ("add", Operator::Add),
    ("mul", Operator::Multiply),
    ("max", Operator::Max),
    ("min", Operator::Min),
    ("greater", Operator::Greater),
    ("less", Operator::Less),
    ("iand", Operator::BitAnd),
    ("ior", Operator::BitOr),
    ("xor", Operator::BitXor),
    ("land", Operator::And),
    ("lor", Operator::Or),
    ("eqv", Operator::Equivalent),
    ("neqv", Operator::NotEquivalent),
];

fn complex_part(ty: Type) -> Option<Type> {
    ty.fields()
        .filter(|parts| parts.len() == 2 && parts[0] == parts[1] && parts[0].is_float())
        .map(|parts| parts[0])
}

impl Operator {
    /// The operator of an `acc.reduction`, which must suit the type `element`.
    pub(crate) fn of_clause(module: &Module, clause: Op, element: Type) -> Result<Operator, Error> {
        let keyword =
            clause.text("recipe").and_then(|name| module.symbol(name)?.attribute("reductionOperator"));
        let keyword = keyword.map(Attribute::keyword).unwrap_or_default();
        let suits = |operator: &Operator| match operator {
            Operator::Add | Operator::Multiply if complex_part(element).is_some() => true,
            Operator::Add | Operator::Multiply | Operator::Max | Operator::Min if element.is_float() => true,
            _ => element.is_int(),
        };
        let operator = OPERATORS.iter().find(|(name, _)| *name == keyword).map(|&(_, operator)| operator);
        let operator = operator.filter(suits).map(|operator| match operator {
            Operator::Max if element.is_float() && clause.has(mark::KEEPS_NAN) => Operator::Greater,
            Operator::Min if element.is_float() && clause.has(mark::KEEPS_NAN) => Operator::Less,
            other => other,
        });
        operator.ok_or_else(|| {
            Error::at(clause.location(), format!("no reduction `{keyword}` exists for {element}"))
        })
    }

    pub(crate) fn identity(self, b: Builder, ty: Type) -> Value {
        if let Some(part) = complex_part(ty) {
            return b.structure(&[self.identity(b, part), Operator::Add.identity(b, part)]);
        }
        let Some(bits) = ty.int_bits() else {
            let value = match self {
                Operator::Multiply => 1.0,
                Operator::Max | Operator::Greater => f64::NEG_INFINITY,
                Operator::Min | Operator::Less => f64::INFINITY,
                _ => 0.0,
            };
            return b.float(ty, value);
        };
        let greatest = || b.apply(Kind::SHRUI, &[b.int(ty, -1), b.int(ty, (bits > 1).into())]);
        match self {
            Operator::Multiply | Operator::And | Operator::Equivalent => b.int(ty, 1),
            Operator::BitAnd => b.int(ty, -1),
            Operator::Min => greatest(),
            Operator::Max => b.not(greatest()),
            _ => b.int(ty, 0),
        }
    }

    pub(crate) fn combine(self, b: Builder, x: Value, y: Value) -> Value {
        let ty = x.ty();
        if complex_part(ty).is_some() {
            let [xr, xi, yr, yi] =
                [(x, 0), (x, 1), (y, 0), (y, 1)].map(|(number, part)| b.extract(number, part));
            return b.structure(&match self {
                Operator::Multiply => {
                    [b.sub(b.mul(xr, yr), b.mul(xi, yi)), b.add(b.mul(xr, yi), b.mul(xi, yr))]
                }
                _ => [b.add(xr, yr), b.add(xi, yi)],
            });
        }
        let logical =
            |test: &dyn Fn(Value, Value) -> Value| b.convert(test(b.is_not_zero(x), b.is_not_zero(y)), ty);
        match self {
            Operator::Add => b.add(x, y),
            Operator::Multiply => b.mul(x, y),
            Operator::Max if ty.is_float() => b.apply(Kind::MAXNUMF, &[x, y]),
            Operator::Min if ty.is_float() => b.apply(Kind::MINNUMF, &[x, y]),
            Operator::Max => b.max(x, y),
            Operator::Min => b.min(x, y),
            Operator::Greater => b.select(b.compare_floats(FloatTest::Gt, y, x), y, x),
            Operator::Less => b.select(b.compare_floats(FloatTest::Lt, y, x), y, x),
            Operator::BitAnd => b.and(x, y),
            Operator::BitOr => b.or(x, y),
            Operator::BitXor => b.xor(x, y),
            Operator::And => logical(&|x, y| b.and(x, y)),
            Operator::Or => logical(&|x, y| b.or(x, y)),
            Operator::Equivalent => logical(&|x, y| b.compare(IntTest::Eq, x, y)),
            Operator::NotEquivalent => logical(&|x, y| b.xor(x, y)),
        }
    }

    /// Bit for bit.
    pub(crate) fn differs_from_identity(self, b: Builder, value: Value) -> Value {
        let [found, identity] =
            [value, self.identity(b, value.ty())].map(|it| words::split(b, it, Type::i64()));
        let differences = found.into_iter().zip(identity).map(|(found, identity)| b.xor(found, identity));
        b.is_not_zero(differences.fold(b.i64(0), |all, next| b.or(all, next)))
    }

    /// `*address = *address OPERATOR value`.
    pub(crate) fn accumulate(self, b: Builder, address: Value, value: Value) {
        b.store(self.combine(b, b.load(value.ty(), address), value), address);
    }
}

/// A marker call directly inside a nest, or a region. Its result is each taker's private block, which starts at the
/// identity and is folded into the target when the loop or the region is over.
#[derive(Clone, Copy)]
pub(crate) struct Reduction {
    pub(crate) call: Op,
    pub(crate) operator: Operator,
    pub(crate) element: Type,
}

impl Reduction {
    pub(crate) fn build(
        module: &Module,
        b: Builder,
        operator: Operator,
        element: Type,
        target: Value,
        count: Value,
    ) -> Reduction {
        let call = marker::REDUCTION.call(module, b, &[target, count]);
        let keyword =
            OPERATORS.iter().find(|&&(_, other)| other == operator).map_or("", |&(keyword, _)| keyword);
        call.set_attribute(mark::OPERATOR, Attribute::string(keyword));
        call.set_attribute(mark::ELEMENT, Attribute::of_type(element));
        Reduction { call, operator, element }
    }

    pub(crate) fn of(call: Op) -> Option<Reduction> {
        let keyword = call.is(Kind::CALL).then(|| call.text(mark::OPERATOR))??;
        let &(_, operator) = OPERATORS.iter().find(|(name, _)| *name == keyword)?;
        Some(Reduction { call, operator, element: call.attribute(mark::ELEMENT)?.as_type()? })
    }

    pub(crate) fn target(self) -> Value {
        self.call.operand(0)
    }

    /// The number of elements.
    pub(crate) fn count(self) -> Value {
        self.call.operand(1)
    }

    pub(crate) fn is_scalar(self) -> bool {
        self.count().as_int() == Some(1)
    }

    pub(crate) fn private(self) -> Value {
        self.call.result()
    }

    pub(crate) fn identity(self, b: Builder) -> Value {
        self.operator.identity(b, self.element)
    }

    /// Sets every element of the block at `private` to the identity.
    pub(crate) fn initialise(self, b: Builder, private: Value, count: Value) {
        if count.as_int() == Some(1) {
            b.store(self.identity(b), private);
        } else {
            b.repeat(count, |b, index| b.store(self.identity(b), b.element(self.element, private, index)));
        }
    }

    /// Folds `share` into an element of the target. The identity is passed over: it is all that the gaps of a strided
    /// target ever get, and those hold other data.
    pub(crate) fn fold_element(self, b: Builder, index: Value, share: Value) {
        b.when(self.operator.differs_from_identity(b, share), |b| {
            self.operator.accumulate(b, b.element(self.element, self.target(), index), share)
        });
    }

    /// Lets LLVM reorder the floating-point updates of the private scalar, as the clause allows, and no others.
    pub(crate) fn allow_reordering(self) {
        let loads = self.private().users().into_iter().filter(|&user| is_load(user));
        let mut pending: Vec<Value> = loads.map(Op::result).collect();
        while let Some(value) = pending.pop() {
            for user in value.users() {
                let updates = matches!(
                    user.kind(),
                    Kind::ADDF | Kind::SUBF | Kind::MULF | Kind::MAXNUMF | Kind::MINNUMF
                );
                let flags = user.attribute("fastmath").map(Attribute::keyword).unwrap_or_default();
                if updates && !flags.contains("reassoc") {
                    user.set_attribute(
                        "fastmath",
                        Attribute::parse(&format!("#arith.fastmath<{flags},reassoc,nsz>")),
                    );
                    pending.push(user.result());
                }
            }
        }
    }
}

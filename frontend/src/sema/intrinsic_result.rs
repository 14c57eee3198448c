//! What a checked call to an intrinsic becomes: its type and rank, or the simpler thing that it is rewritten to.

use super::intrinsic::Arguments;
use super::operator::Operation;
use super::{Checked, Reported, Sema, fold};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::Intrinsic::{self, *};
use crate::tree::{
    ASSUMED_RANK, BinaryOp, Comparison, ExprId, ExprKind, IntrinsicClass, Length, Returns, Step, Stmt,
    StmtKind, Type, Value,
};

impl Sema<'_> {
    pub(super) fn intrinsic_result(&mut self, arguments: Arguments) -> Checked<ExprId> {
        let (intrinsic, span) = (arguments.intrinsic, arguments.span);
        let given = arguments.given();
        let Some(&first) = given.first() else {
            return match intrinsic {
                Null => Ok(self.null(Type::Assumed, 0, span)),
                CompilerVersion => {
                    Ok(self.string_constant(concat!("accc ", env!("CARGO_PKG_VERSION")), span))
                }
                CompilerOptions => Ok(self.string_constant("", span)),
                SelectedRealKind => Ok(self.integer_constant(4, span)),
                CommandArgumentCount => {
                    Ok(self.make(ExprKind::Intrinsic(intrinsic, Vec::new()), self.default_integer(), 0, span))
                }
                _ => self.fail(Code::Argument, span, format!("`{}` needs an argument", intrinsic.name())),
            };
        };
        let ty = self.result_type(&arguments, &given);
        let ty = arguments.kind.map_or(Ok(ty), |kind| self.with_kind(ty, kind))?;
        if intrinsic.class() == IntrinsicClass::Rewritten || intrinsic == Cmplx {
            return self.rewrite(intrinsic, &given, ty, span);
        }
        self.check_subject(&arguments, first)?;
        let rank = self.result_rank(&arguments, &given)?;
        Ok(self.make(ExprKind::Intrinsic(intrinsic, arguments.values), ty, rank, span))
    }

    fn result_type(&self, arguments: &Arguments, given: &[ExprId]) -> Type {
        let (first, last) = (self.ty(given[0]), self.ty(given[given.len() - 1]));
        match (arguments.intrinsic, arguments.intrinsic.returns(), first) {
            (Max | Min | Trim | Repeat, ..) => first.without_length(),
            (_, Returns::Part, Type::Complex(kind)) | (Real, _, Type::Complex(kind)) => Type::Real(kind),
            (_, Returns::Same | Returns::Part, _) | (Null, ..) => first,
            (_, Returns::Integer, _) => self.default_integer(),
            (_, Returns::Logical, _) => self.default_logical(),
            (NewLine, _, Type::Character(kind, _)) => Type::Character(kind, Length::Constant(1)),
            (Achar, ..) => Type::Character(1, Length::Constant(1)),
            (Transfer, ..) => self.ty(given[1]),
            (Cmplx, ..) => Type::Complex(self.here().kinds.real),
            (Dcmplx, ..) => Type::Complex(self.here().kinds.double()),
            (Real, ..) => self.default_real(),
            (Dble | Dprod, ..) => Type::Real(self.here().kinds.double()),
            (Loc | Sizeof, ..) => Type::Integer(8),
            _ => last,
        }
    }

    /// What the table cannot say about the first argument of an inquiry.
    fn check_subject(&mut self, arguments: &Arguments, first: ExprId) -> Checked<()> {
        let last_dimension = arguments
            .named("dim")
            .is_none_or(|dim| self.program.integer(dim) == Some(self.rank(first).into()));
        let wanted = match arguments.intrinsic {
            Allocated if !self.is_allocatable(first) => "allocatable",
            Associated if !self.is_pointer(first) && !self.is_null(first) => "a pointer",
            Present if !self.program.whole_variable(first).is_some_and(|it| self.program[it].optional) => {
                "an optional dummy"
            }
            Size | Ubound | Shape if self.is_assumed_size(first) && last_dimension => {
                "an array whose last upper bound is known"
            }
            Loc if !matches!(self.program[first].kind, ExprKind::Designator(_) | ExprKind::Procedure(_))
                && !self.is_pointer(first) =>
            {
                "a variable or a procedure"
            }
            SameTypeAs | ExtendsTypeOf if self.ty(first).kind().is_some() => "of a derived type",
            _ => return Ok(()),
        };
        self.fail(
            Code::Argument,
            self.span(first),
            format!("the argument of `{}` must be {wanted}", arguments.intrinsic.name()),
        )
    }

    fn result_rank(&mut self, arguments: &Arguments, given: &[ExprId]) -> Checked<u8> {
        let (intrinsic, first) = (arguments.intrinsic, given[0]);
        if intrinsic.class() == IntrinsicClass::Elemental {
            return self.conform(given);
        }
        let (rank, dim) = (self.rank(first), arguments.named("dim"));
        if let Some(dim) = dim {
            self.check_dimension(dim, rank + u8::from(intrinsic == Spread))?;
        }
        match (intrinsic, arguments.named("mask")) {
            (Unpack, _) => _ = self.conform(&given[1..])?,
            (_, Some(mask)) => _ = self.conform(&[first, mask])?,
            _ => {}
        }
        Ok(match intrinsic {
            Lbound | Ubound | Shape => u8::from(dim.is_none()),
            _ if intrinsic.class() == IntrinsicClass::Inquiry => 0,
            Cshift | Eoshift => {
                let mut others =
                    [arguments.named("shift"), arguments.named("boundary")].into_iter().flatten();
                if let Some(odd) = others.find(|&it| ![0, rank - 1].contains(&self.rank(it))) {
                    return self.expected(odd, &format!("a scalar or an array of rank {}", rank - 1));
                }
                rank
            }
            Transpose => 2,
            Spread if rank == 15 => return self.expected(first, "an array of rank 14 or less"),
            Spread => rank + 1,
            Pack => 1,
            Unpack => self.rank(given[1]),
            Transfer => u8::from(given.len() == 3 || self.rank(given[1]) > 0),
            Reshape => match self.program.known_size(given[1]) {
                Some(rank @ 1..=15) => rank as u8,
                _ => {
                    return self.fail(
                        Code::Argument,
                        self.span(given[1]),
                        "a shape must have a constant size, from 1 to 15",
                    );
                }
            },
            DotProduct => self.conform(given).map(|_| 0)?,
            Matmul => self.product_rank(first, given[1], arguments.span)?,
            _ if dim.is_some() => rank - 1,
            Maxloc | Minloc | Findloc => 1,
            _ => 0,
        })
    }

    fn product_rank(&mut self, left: ExprId, right: ExprId, span: Span) -> Checked<u8> {
        match (&self.program.known_extents(left)[..], &self.program.known_extents(right)[..]) {
            ([.., Some(columns)], [Some(rows), ..]) if columns != rows => self.fail(
                Code::TypeMismatch,
                span,
                format!("`matmul` cannot multiply {columns} columns by {rows} rows"),
            ),
            ([_, _], [_, _]) => Ok(2),
            ([_], [_, _]) | ([_, _], [_]) => Ok(1),
            _ => self.fail(Code::TypeMismatch, span, "`matmul` takes two matrices, or a matrix and a vector"),
        }
    }

    fn rewrite(&mut self, intrinsic: Intrinsic, given: &[ExprId], ty: Type, span: Span) -> Checked<ExprId> {
        let (first, last) = (given[0], given[given.len() - 1]);
        let compare = |sema: &mut Self, comparison, right| {
            sema.operate(Operation::Compare(comparison), first, right, span)
        };
        match intrinsic {
            Cmplx | Dcmplx if given.len() == 2 && matches!(self.ty(first), Type::Complex(_)) => {
                self.expected(first, "an integer or real")
            }
            Cmplx | Dcmplx if given.len() == 2 => {
                let zero = self.integer_constant(0, span);
                let zero = self.convert(zero, self.ty(last))?;
                let last = self.unless_absent(last, last, zero)?;
                self.complex(first, last, ty.kind().unwrap_or(4), span)
            }
            Int | Real | Dble | Logical | Cmplx | Dcmplx => match self.convert(first, ty)? {
                // The result is a value even where nothing is converted, and has no bounds of its own.
                same if same == first || self.rank(same) > 0 => {
                    Ok(self.make(ExprKind::Parentheses(same), ty, self.rank(same), span))
                }
                converted => Ok(converted),
            },
            Dprod => {
                let left = self.convert(first, ty)?;
                self.operate(Operation::Binary(BinaryOp::Multiply), left, last, span)
            }
            Acosd | Asind | Atand | Atan2d => {
                let working = Type::Real(ty.kind().unwrap_or(8).max(8));
                let given = self.each(given, |sema, &it| sema.convert(it, working))?;
                let in_radians =
                    Intrinsic::from_name(intrinsic.name().trim_end_matches('d')).ok_or(Reported)?;
                let [minus_one, half_turn] = [-1, 180].map(|it| self.integer_constant(it, span));
                let minus_one = self.convert(minus_one, working)?;
                let (angle, pi) = (
                    self.apply_intrinsic(in_radians, &given, span)?,
                    self.apply_intrinsic(Acos, &[minus_one], span)?,
                );
                // Dividing first keeps right angles exact.
                let half_turns = self.operate(Operation::Binary(BinaryOp::Divide), angle, pi, span)?;
                let degrees =
                    self.operate(Operation::Binary(BinaryOp::Multiply), half_turns, half_turn, span)?;
                self.convert(degrees, ty)
            }
            Lge => compare(self, Comparison::Ge, last),
            Lgt => compare(self, Comparison::Gt, last),
            Lle => compare(self, Comparison::Le, last),
            Llt => compare(self, Comparison::Lt, last),
            IsIostatEnd | IsIostatEor => {
                let code = self.integer_constant(if intrinsic == IsIostatEnd { -1 } else { -2 }, span);
                compare(self, Comparison::Eq, code)
            }
            Isnan => self.call_in_ieee_module("ieee_is_nan", given, span),
            NewLine => Ok(self.constant(Value::string(b"\n"), ty, span)),
            Null => Ok(self.null(ty, self.rank(first), span)),
            Sizeof => self.size_in_bytes(first, span),
            CLoc | CFunloc => {
                let module = self.built_in_module(&ast::Name { text: "iso_c_binding".into(), span })?;
                let name =
                    ast::Name { text: if intrinsic == CLoc { "c_ptr" } else { "c_funptr" }.into(), span };
                let pointer = self.within(module, |sema| sema.type_named(&name))?;
                let address = self.apply_intrinsic(Loc, given, span)?;
                Ok(self.make(ExprKind::Structure(vec![address]), Type::Derived(pointer), 0, span))
            }
            CAssociated => {
                let addresses = self.each(given, |sema, &pointer| sema.c_address(pointer))?;
                let zero = self.integer_constant(0, span);
                let set = self.operate(Operation::Compare(Comparison::Ne), addresses[0], zero, span)?;
                let &[left, right] = &addresses[..] else { return Ok(set) };
                let same = self.operate(Operation::Compare(Comparison::Eq), left, right, span)?;
                let yes = self.constant(Value::Logical(true), self.ty(same), span);
                let same = self.unless_absent(last, same, yes)?;
                let both = self.operate(Operation::Binary(BinaryOp::And), set, same, span)?;
                Ok(self.expression_reusing(&[left], both))
            }
            _ => match fold::type_property(intrinsic, self.ty(first)) {
                Some(value) => Ok(self.constant(value, ty, span)),
                None => self.expected(first, "a number"),
            },
        }
    }

    /// `value`, or `otherwise` if `argument` turns out to be absent, unallocated or disassociated.
    fn unless_absent(&mut self, argument: ExprId, value: ExprId, otherwise: ExprId) -> Checked<ExprId> {
        let test = match self.program.whole_variable(argument) {
            Some(id) if self.program[id].optional => Present,
            Some(id) if self.program[id].allocatable && self.rank(argument) == 0 => Allocated,
            Some(id) if self.program[id].pointer && self.rank(argument) == 0 => Associated,
            _ => return Ok(value),
        };
        let given = self.apply_intrinsic(test, &[argument], self.span(argument))?;
        self.apply_intrinsic(Merge, &[value, otherwise, given], self.span(value))
    }

    fn size_in_bytes(&mut self, object: ExprId, span: Span) -> Checked<ExprId> {
        let long = |sema: &mut Self, intrinsic, values| {
            sema.make(ExprKind::Intrinsic(intrinsic, values), Type::Integer(8), 0, span)
        };
        let (bits, eight) = (long(self, StorageSize, vec![Some(object)]), self.integer_constant(8, span));
        let bytes = self.operate(Operation::Binary(BinaryOp::Divide), bits, eight, span)?;
        if self.rank(object) == 0 {
            return Ok(bytes);
        }
        if self.rank(object) != ASSUMED_RANK && self.is_assumed_size(object) {
            self.require_value(object)?;
        }
        let count = long(self, Size, vec![Some(object), None]);
        self.operate(Operation::Binary(BinaryOp::Multiply), bytes, count, span)
    }

    /// The integer inside a `c_ptr` or `c_funptr`.
    fn c_address(&mut self, pointer: ExprId) -> Checked<ExprId> {
        let ty = self
            .ty(pointer)
            .derived()
            .filter(|&id| self.program[id].link_name.starts_with("_AMiso_c_bindingT"));
        let Some(of) = ty else { return self.expected(pointer, "type(c_ptr) or type(c_funptr)") };
        match &self.program[pointer].kind {
            ExprKind::Structure(parts) => Ok(parts[0]),
            ExprKind::Designator(_) | ExprKind::Constant(_) => {
                self.with_step(pointer, Step::Component { of, index: 0 }, Type::Integer(8), 0)
            }
            _ => {
                let mold = self.constant(Value::Integer(0), Type::Integer(8), self.span(pointer));
                self.apply_intrinsic(Transfer, &[pointer, mold], self.span(pointer))
            }
        }
    }

    pub(super) fn intrinsic_statement(&mut self, mut arguments: Arguments) -> Checked<StmtKind> {
        let (given, span) = (arguments.given(), arguments.span);
        match (arguments.intrinsic, &given[..]) {
            (Mvbits, &[from, from_position, length, to, to_position]) => {
                let all = self.constant(Value::Integer(-1), self.ty(to), span);
                let fields =
                    self.each([(from, from_position), (all, to_position)], |sema, (source, position)| {
                        let bits = sema.apply_intrinsic(Ibits, &[source, position, length], span)?;
                        sema.apply_intrinsic(Shiftl, &[bits, to_position], span)
                    })?;
                let value = self.apply_intrinsic(MergeBits, &[fields[0], to, fields[1]], span)?;
                let kind = self.assignment(to, value, span)?;
                return Ok(self.statement_reusing(&[length, to, to_position], Stmt { kind, span }));
            }
            (CFPointer | CFProcpointer, &[address, pointer, ..]) => {
                let shape_size =
                    arguments.named("shape").map_or(Some(0), |shape| self.program.known_size(shape));
                if !self.is_pointer(pointer)
                    || shape_size.is_some_and(|size| size != i64::from(self.rank(pointer)))
                {
                    return self.fail(
                        Code::Argument,
                        self.span(pointer),
                        "`fptr` must be a pointer, with a dimension for each element of `shape`",
                    );
                }
                arguments.values[0] = Some(self.c_address(address)?);
            }
            (MoveAlloc, &[from, to, ..]) => {
                if let Some(odd) = [from, to].into_iter().find(|&it| !self.is_allocatable(it)) {
                    return self.fail(
                        Code::Argument,
                        self.span(odd),
                        "`move_alloc` moves between allocatables",
                    );
                }
                if self.rank(from) != self.rank(to) || !self.accepts(self.ty(to), self.ty(from)) {
                    return self.expected(from, &self.describe(to));
                }
            }
            (Mvbits, _) => return Err(Reported),
            _ => {}
        }
        Ok(StmtKind::Intrinsic(arguments.intrinsic, arguments.values))
    }
}

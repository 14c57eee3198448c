//! Checks a call to an intrinsic against the table.

use super::argument::Actual;
use super::operator::{Operation, common_type};
use super::scope::Meaning;

use super::{Checked, Sema};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{
    ASSUMED_RANK, BinaryOp, ExprId, ExprKind, Intrinsic, Item, LoopControl, Parameter, Returns, StmtKind,
    Type,
};

/// Older and customary names, after the generic that each stands for.
const OTHER_NAMES: &[(&str, &str)] = &[
    ("abs", "iabs dabs cabs cdabs zabs"),
    ("achar", "char"),
    ("acos", "dacos"),
    ("acosd", "dacosd"),
    ("acosh", "dacosh"),
    ("aimag", "imag dimag imagpart"),
    ("aint", "dint"),
    ("anint", "dnint"),
    ("asin", "dasin"),
    ("asind", "dasind"),
    ("asinh", "dasinh"),
    ("atan", "datan"),
    ("atan2", "datan2"),
    ("atan2d", "datan2d"),
    ("atand", "datand"),
    ("atanh", "datanh"),
    ("bessel_j0", "besj0 dbesj0"),
    ("bessel_j1", "besj1 dbesj1"),
    ("bessel_jn", "besjn dbesjn"),
    ("bessel_y0", "besy0 dbesy0"),
    ("bessel_y1", "besy1 dbesy1"),
    ("bessel_yn", "besyn dbesyn"),
    ("cmplx", "complex"),
    ("conjg", "dconjg"),
    ("cos", "dcos ccos cdcos zcos"),
    ("cosd", "dcosd"),
    ("cosh", "dcosh"),
    ("dble", "dfloat dreal"),
    ("dim", "idim ddim"),
    ("erf", "derf"),
    ("erfc", "derfc"),
    ("exp", "dexp cexp cdexp zexp"),
    ("gamma", "dgamma"),
    ("iachar", "ichar"),
    ("iand", "and"),
    ("ieor", "xor"),
    ("int", "ifix idint int2 int8"),
    ("ior", "or"),
    ("len_trim", "lnblnk"),
    ("loc", "%loc"),
    ("log", "alog dlog clog cdlog zlog"),
    ("log10", "alog10 dlog10"),
    ("log_gamma", "lgamma algama dlgama"),
    ("max", "max0 amax1 dmax1 amax0 max1"),
    ("min", "min0 amin1 dmin1 amin0 min1"),
    ("mod", "amod dmod"),
    ("nint", "idnint"),
    ("real", "float sngl realpart ieee_real"),
    ("selected_real_kind", "ieee_selected_real_kind"),
    ("shifta", "rshift"),
    ("shiftl", "lshift"),
    ("sign", "isign dsign"),
    ("sin", "dsin csin cdsin zsin"),
    ("sind", "dsind"),
    ("sinh", "dsinh"),
    ("sizeof", "c_sizeof"),
    ("sqrt", "dsqrt csqrt cdsqrt zsqrt"),
    ("tan", "dtan"),
    ("tand", "dtand"),
    ("tanh", "dtanh"),
];

pub(super) fn by_name(name: &str) -> Option<Intrinsic> {
    let generic = || OTHER_NAMES.iter().find(|(_, others)| others.split(' ').any(|other| other == name));
    Intrinsic::from_name(name).or_else(|| Intrinsic::from_name(generic()?.0))
}

/// Those of the intrinsic modules need a `use`.
fn without_use(name: &str) -> Option<Intrinsic> {
    by_name(name).filter(|_| !["c_", "compiler_", "ieee_"].iter().any(|prefix| name.starts_with(prefix)))
}

/// Checked arguments, in the order of [`Intrinsic::parameters`].
pub(super) struct Arguments {
    pub(super) intrinsic: Intrinsic,
    pub(super) values: Vec<Option<ExprId>>,
    pub(super) kind: Option<ExprId>,
    pub(super) span: Span,
}

impl Arguments {
    pub(super) fn named(&self, keyword: &str) -> Option<ExprId> {
        self.values[self.intrinsic.position(keyword)?]
    }

    pub(super) fn given(&self) -> Vec<ExprId> {
        self.values.iter().flatten().copied().collect()
    }
}

impl Sema<'_> {
    pub(super) fn is_intrinsic(&self, name: &str) -> bool {
        without_use(name).is_some()
    }

    pub(super) fn intrinsic_meaning(&self, name: &str, function: bool) -> Option<Meaning> {
        let standard = self.options.standard.filter(|_| self.here().origin == super::scope::Origin::ThisFile);
        without_use(name)
            .filter(|_| standard.is_none_or(|year| super::standards::has_intrinsic(year, name)))
            .filter(|it| (it.returns() != Returns::Nothing) == function)
            .map(|_| Meaning::Intrinsic(name.into()))
    }

    pub(super) fn apply_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        values: &[ExprId],
        span: Span,
    ) -> Checked<ExprId> {
        self.intrinsic_function(intrinsic.name(), &Actual::positional(values), span)
    }

    pub(super) fn intrinsic_function(
        &mut self,
        name: &str,
        actuals: &[Actual],
        span: Span,
    ) -> Checked<ExprId> {
        if let Some(result) = self.ieee_function(name, actuals, span)? {
            return Ok(result);
        }
        // Unlike `real` and `cmplx`, these take a constant such as `z'ff'` for a number, unless a real stands beside it.
        if matches!(name, "float" | "dfloat" | "complex")
            && actuals.iter().all(|it| matches!(self.ty(it.value), Type::Integer(_)))
        {
            actuals.iter().for_each(|actual| _ = self.bit_patterns.remove(&actual.value));
        }
        let logic = [("and", BinaryOp::And), ("or", BinaryOp::Or), ("xor", BinaryOp::Neqv)]
            .into_iter()
            .find(|it| it.0 == name);
        if let (Some((_, op)), [left, right]) = (logic, actuals)
            && matches!(self.ty(left.value), Type::Logical(_))
        {
            return self.operate(Operation::Binary(op), left.value, right.value, span);
        }
        let intrinsic = match by_name(name) {
            Some(Intrinsic::Atan) if actuals.len() == 2 => Intrinsic::Atan2,
            Some(Intrinsic::Atand) if actuals.len() == 2 => Intrinsic::Atan2d,
            Some(bessel @ (Intrinsic::BesselJn | Intrinsic::BesselYn)) if actuals.len() == 3 => {
                return self.over_orders(bessel, actuals, span);
            }
            Some(intrinsic) if intrinsic.returns() != Returns::Nothing => intrinsic,
            _ => {
                return self.fail(
                    Code::TypeMismatch,
                    span,
                    format!("`{name}` is a subroutine, so it has no value"),
                );
            }
        };
        let arguments = self.intrinsic_arguments(intrinsic, name, actuals, span)?;
        if let ("complex", &[Some(re), Some(im)]) = (name, &arguments.values[..]) {
            let part = common_type(self.ty(re), self.ty(im)).filter(|ty| matches!(ty, Type::Real(_)));
            return self.complex(re, im, part.and_then(Type::kind).unwrap_or(self.here().kinds.real), span);
        }
        if let ("int2" | "int8", [Some(number)]) = (name, &arguments.values[..]) {
            let converted = self.convert(*number, Type::Integer(if name == "int2" { 2 } else { 8 }))?;
            return Ok(self.make(
                ExprKind::Parentheses(converted),
                self.ty(converted),
                self.rank(converted),
                span,
            ));
        }
        let result = self.intrinsic_result(arguments)?;
        match name {
            "amax0" | "amin0" => self.convert(result, self.default_real()),
            "max1" | "min1" => self.convert(result, self.default_integer()),
            _ => Ok(result),
        }
    }

    /// `bessel_jn(n1, n2, x)` is the elemental function of `[(n, n = n1, n2)]`.
    fn over_orders(&mut self, bessel: Intrinsic, actuals: &[Actual], span: Span) -> Checked<ExprId> {
        let given = self.arrange(bessel.name(), &["n1", "n2", "x"], Vec::new(), actuals);
        let given: Vec<_> = given.map_err(|error| self.report(error))?.into_iter().flatten().collect();
        let (ty, step) = (self.default_integer(), self.integer_constant(1, span));
        if let Some(&array) = given.iter().find(|&&it| self.rank(it) > 0) {
            return self.expected(array, "a scalar");
        }
        let ends = self.each(&given[..2], |sema, &end| sema.convert(end, ty))?;
        let variable = self.index_variable(&ast::Name { text: "order".into(), span }, Some(ty))?;
        let control = LoopControl { variable, start: ends[0], end: ends[1], step };
        let items =
            vec![Item::ImpliedDo { control, items: vec![Item::Value(self.variable_expr(variable, span))] }];
        let orders = self.make(ExprKind::Array { items, length: None }, ty, 1, span);
        self.apply_intrinsic(bessel, &[orders, given[2]], span)
    }

    pub(super) fn intrinsic_subroutine(
        &mut self,
        name: &str,
        actuals: &[Actual],
        span: Span,
    ) -> Checked<StmtKind> {
        let Some(intrinsic) = by_name(name).filter(|intrinsic| intrinsic.returns() == Returns::Nothing)
        else {
            return self.fail(Code::TypeMismatch, span, format!("`{name}` is a function, not a subroutine"));
        };
        let arguments = self.intrinsic_arguments(intrinsic, name, actuals, span)?;
        self.intrinsic_statement(arguments)
    }

    fn intrinsic_arguments(
        &mut self,
        intrinsic: Intrinsic,
        name: &str,
        actuals: &[Actual],
        span: Span,
    ) -> Checked<Arguments> {
        let mut parameters: Vec<_> = intrinsic.written_parameters().collect();
        let mut actuals = actuals.to_vec();
        if matches!(intrinsic, Intrinsic::Max | Intrinsic::Min | Intrinsic::Allocated) {
            // Their keywords tell nothing.
            actuals.iter_mut().for_each(|actual| actual.keyword = None);
            if let [_, last] = parameters[..] {
                parameters.resize(actuals.len().max(2), last);
            }
        }
        let keywords: Vec<_> = parameters.iter().map(|parameter| parameter.keyword).collect();
        // `sum(array, mask)` leaves out `dim` without saying so.
        let skipped = keywords.windows(2).position(|pair| pair == ["dim", "mask"]).filter(|&position| {
            actuals
                .get(position)
                .is_some_and(|it| it.keyword.is_none() && matches!(self.ty(it.value), Type::Logical(_)))
        });
        let mut places = vec![None; keywords.len()];
        skipped.inspect(|&position| places[position] = Some(actuals[position].value));
        let mut values =
            self.arrange(name, &keywords, places, &actuals).map_err(|error| self.report(error))?;
        skipped.inspect(|&position| values[position] = None);
        self.each(parameters.iter().zip(&values).enumerate(), |sema, (position, (parameter, value))| {
            match value {
                Some(value) => sema.check_parameter(intrinsic, position, parameter, *value),
                None if parameter.optional => Ok(()),
                None => sema.fail(
                    Code::Argument,
                    span,
                    format!("argument `{}` of `{name}` is missing", parameter.keyword),
                ),
            }
        })?;
        self.unify(intrinsic, &parameters, &mut values)?;
        let kind = parameters
            .iter()
            .position(|parameter| parameter.types == "K")
            .and_then(|position| values.remove(position));
        Ok(Arguments { intrinsic, values, kind, span })
    }

    fn check_parameter(
        &mut self,
        intrinsic: Intrinsic,
        position: usize,
        parameter: &Parameter,
        value: ExprId,
    ) -> Checked<()> {
        const TYPES: [(char, &str); 6] = [
            ('I', "integer"),
            ('K', "integer"),
            ('R', "real"),
            ('Z', "complex"),
            ('L', "logical"),
            ('C', "character"),
        ];
        let found = match self.ty(value) {
            Type::Integer(_) => "IK",
            Type::Real(_) => "R",
            Type::Complex(_) => "Z",
            Type::Logical(_) => "L",
            Type::Character(..) => "C",
            _ => "",
        };
        let rank = self.rank(value);
        let wanted = match parameter.rank {
            _ if !parameter.types.chars().any(|letter| "*=".contains(letter) || found.contains(letter)) => {
                let names: Vec<_> = TYPES
                    .iter()
                    .filter(|(letter, _)| parameter.types.contains(*letter))
                    .map(|&(_, name)| name)
                    .collect();
                names.join(" or ")
            }
            Some('0') if rank != 0 => "a scalar".into(),
            Some('+') if rank == 0 => "an array".into(),
            Some(digit @ ('1' | '2')) if rank != digit as u8 - b'0' => format!("an array of rank {digit}"),
            _ if parameter.defined => {
                let association = parameter.types == "*";
                return self.require_definable(value, association).map(drop);
            }
            _ if intrinsic.only_asks_about(position) => return Ok(()),
            _ => return self.require_value(value).map(drop),
        };
        let message = format!(
            "argument `{}` of `{}` must be {wanted}, but this is {}",
            parameter.keyword,
            intrinsic.name(),
            self.describe(value)
        );
        self.fail(Code::Argument, self.span(value), message)
    }

    /// Brings to one type the arguments that must share it. Kinds that differ are widened, as is customary.
    fn unify(
        &mut self,
        intrinsic: Intrinsic,
        parameters: &[Parameter],
        values: &mut [Option<ExprId>],
    ) -> Checked<()> {
        let product = matches!(intrinsic, Intrinsic::DotProduct | Intrinsic::Matmul);
        let shares = |position: usize| position == 0 || product || parameters[position].types == "=";
        let group: Vec<_> = values
            .iter()
            .enumerate()
            .filter(|&(position, _)| shares(position))
            .filter_map(|(position, value)| Some((position, (*value)?)))
            .collect();
        let mut types = group
            .iter()
            .filter(|(_, value)| !self.bit_patterns.contains(value))
            .map(|&(_, value)| self.ty(value));
        let Some(first) = types.next().filter(|_| group.len() > 1) else { return Ok(()) };
        let keeps_first = matches!(
            intrinsic,
            Intrinsic::Sign | Intrinsic::Eoshift | Intrinsic::Reshape | Intrinsic::Pack | Intrinsic::Unpack
        );
        let ty = if keeps_first {
            first
        } else {
            types.fold(first, |ty, other| common_type(ty, other).unwrap_or(ty))
        };
        let mixes = product || intrinsic == Intrinsic::Findloc;
        for (position, value) in group {
            let found = self.ty(value);
            let same_class = std::mem::discriminant(&found) == std::mem::discriminant(&first)
                && found.derived() == first.derived();
            if !(same_class
                || self.accepts(ty, found)
                || self.bit_patterns.contains(&value)
                || (mixes && common_type(ty, found).is_some()))
            {
                return self.expected(value, &format!("{}, like the first argument", self.spell(first)));
            }
            values[position] = Some(self.convert(value, ty)?);
        }
        Ok(())
    }

    /// The value of `dim`, counted from 0, if it is a constant.
    pub(super) fn check_dimension(&mut self, dim: ExprId, rank: u8) -> Checked<Option<u8>> {
        match self.program.integer(dim) {
            Some(dim) if dim >= 1 && (dim <= rank.into() || rank == ASSUMED_RANK) => {
                Ok(Some((dim - 1) as u8))
            }
            Some(_) => {
                self.fail(Code::Argument, self.span(dim), format!("`dim` must be between 1 and {rank} here"))
            }
            None => Ok(None),
        }
    }
}

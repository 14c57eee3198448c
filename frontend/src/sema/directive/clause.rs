//! Resolving the arguments of each clause.

use super::super::{Checked, Sema};
use crate::analysis::same;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{self, ClauseKind, ClauseValue, DirectiveKind, Modifier, ReductionOperator};
use crate::tree::acc::*;
use crate::tree::*;

const DEVICE_TYPES: &[(&str, DeviceType)] = &[
    ("default", DeviceType::Default),
    ("host", DeviceType::Host),
    ("multicore", DeviceType::Multicore),
    ("nvidia", DeviceType::Nvidia),
    ("radeon", DeviceType::Radeon),
    ("emu", DeviceType::Emu),
];

/// Drops the general clauses that device-specific ones take the place of.
pub(super) fn forget_overridden(clauses: &mut Clauses, specific: &[ast::Clause]) {
    for clause in specific {
        match clause.kind {
            ClauseKind::Seq => clauses.levels = Levels::default(),
            ClauseKind::Gang | ClauseKind::Worker | ClauseKind::Vector => {
                clauses.order = clauses.order.filter(|&order| order != Order::Seq);
            }
            ClauseKind::Wait => clauses.wait = None,
            ClauseKind::Collapse => clauses.depth = clauses.tile.len(),
            _ => {}
        }
    }
}

pub(super) fn action(clause: ClauseKind) -> Option<Action> {
    Some(match clause {
        ClauseKind::Copy => Action::Copy,
        ClauseKind::Copyin => Action::Copyin,
        ClauseKind::Copyout => Action::Copyout,
        ClauseKind::Create => Action::Create,
        ClauseKind::NoCreate => Action::NoCreate,
        ClauseKind::Present => Action::Present,
        ClauseKind::DevicePtr => Action::DevicePtr,
        ClauseKind::Attach => Action::Attach,
        ClauseKind::Detach => Action::Detach,
        ClauseKind::Delete => Action::Delete,
        ClauseKind::Host | ClauseKind::SelfClause => Action::UpdateHost,
        ClauseKind::Device => Action::UpdateDevice,
        ClauseKind::UseDevice => Action::UseDevice,
        ClauseKind::DeviceResident => Action::DeviceResident,
        ClauseKind::Link => Action::Link,
        _ => return None,
    })
}

pub(super) fn word(argument: &ast::ClauseArgument) -> Option<&str> {
    match &argument.value {
        ClauseValue::Expr(ast::Expr { kind: ast::ExprKind::Name(name), .. }) => Some(name),
        _ => None,
    }
}

impl Sema<'_> {
    /// Resolves them all, even after one fails.
    pub(super) fn clauses<'a>(
        &mut self,
        directive: DirectiveKind,
        written: impl Iterator<Item = &'a ast::Clause>,
        clauses: &mut Clauses,
    ) -> Checked<()> {
        let results: Vec<_> = written.map(|clause| self.clause(directive, clause, clauses)).collect();
        results.into_iter().collect::<Checked<()>>()?;
        if directive != DirectiveKind::Update {
            let program = &self.program;
            clauses.data.sort_by_key(|it| program.designator(it.object.expr).map_or(0, component_depth));
        }
        if directive == DirectiveKind::ExitData {
            clauses.data.reverse();
        }
        let privatised: Vec<_> = clauses.privatised().map(|object| object.expr).collect();
        for (index, &second) in privatised.iter().enumerate() {
            if let Some(&first) = privatised[..index].iter().find(|&&it| same(&self.program, it, second)) {
                let message = "a variable can be in only one `private`, `firstprivate` or `reduction` clause";
                let error = Diagnostic::error(Code::Clause, self.program[second].span, message);
                return Err(self.report(error.with_label(self.program[first].span, "also listed here")));
            }
        }
        Ok(())
    }

    fn clause(&mut self, directive: DirectiveKind, clause: &ast::Clause, to: &mut Clauses) -> Checked<()> {
        let arguments = clause.arguments.as_slice();
        match clause.kind {
            ClauseKind::If => to.condition = self.only(arguments, Self::clause_condition)?,
            ClauseKind::SelfClause if directive != DirectiveKind::Update => {
                to.on_host = Some(self.only(arguments, Self::clause_condition)?);
            }
            ClauseKind::Async => to.queue = Some(self.only(arguments, Self::clause_integer)?),
            ClauseKind::Wait => self.wait(arguments, to)?,
            ClauseKind::NumGangs => {
                let most = if directive == DirectiveKind::Parallel { 3 } else { 1 };
                if let Some(extra) = arguments.get(most) {
                    let message = format!("`num_gangs` on `{directive}` takes at most {most} of these");
                    return Err(self.clause_error(extra.span, message));
                }
                to.num_gangs = arguments.iter().map(|it| self.positive(it)).collect::<Checked<_>>()?;
            }
            ClauseKind::NumWorkers => to.num_workers = self.only(arguments, Self::positive)?,
            ClauseKind::VectorLength => to.vector_length = self.only(arguments, Self::positive)?,
            ClauseKind::Default => {
                to.default = Some(match arguments.first().and_then(word) {
                    Some("none") => DefaultData::None,
                    Some("present") => DefaultData::Present,
                    _ => return Err(self.clause_error(clause.span, "`default` takes `none` or `present`")),
                });
            }
            ClauseKind::Private => {
                for object in self.private_objects(clause)? {
                    if !to.private.iter().any(|it| same(&self.program, it.object.expr, object.expr)) {
                        to.private.push(Private { object, keeps_last: false });
                    }
                }
            }
            ClauseKind::Firstprivate => to.firstprivate.extend(self.private_objects(clause)?),
            ClauseKind::Reduction => self.reduction_clause(clause, to)?,
            ClauseKind::Seq => to.order = Some(Order::Seq),
            ClauseKind::Independent => to.order = Some(Order::Independent),
            ClauseKind::Auto => to.order = Some(Order::Auto),
            ClauseKind::Gang => (to.levels.gang, to.gang) = (true, self.gang(arguments)?),
            ClauseKind::Worker => {
                (to.levels.worker, to.workers) = (true, self.only(arguments, Self::positive)?)
            }
            ClauseKind::Vector => {
                (to.levels.vector, to.lanes) = (true, self.only(arguments, Self::positive)?)
            }
            ClauseKind::Tile => {
                to.tile = arguments.iter().map(|it| self.clause_size(it)).collect::<Checked<_>>()?;
                to.depth = to.depth.max(to.tile.len());
            }
            ClauseKind::Collapse => {
                let count =
                    self.only(arguments, |this, it| this.clause_constant(it, 1..=i64::MAX, "positive"))?;
                to.depth = to.depth.max(count.unwrap_or(1) as usize);
                to.force = arguments.iter().any(|it| it.modifier == Some(Modifier::Force));
            }
            ClauseKind::Finalize => to.finalize = true,
            ClauseKind::IfPresent => to.if_present = true,
            ClauseKind::DeviceType => to.device_types.extend(self.device_types(clause)?),
            ClauseKind::DeviceNum => to.device_num = self.only(arguments, Self::clause_integer)?,
            ClauseKind::DefaultAsync => to.default_async = self.only(arguments, Self::clause_integer)?,
            // The rest are data clauses, or are read by `atomic` and `routine` themselves.
            other => action(other).map_or(Ok(()), |action| self.mappings(action, arguments, to))?,
        }
        Ok(())
    }

    fn only<T>(
        &mut self,
        arguments: &[ast::ClauseArgument],
        resolve: impl FnOnce(&mut Self, &ast::ClauseArgument) -> Checked<T>,
    ) -> Checked<Option<T>> {
        arguments.first().map(|argument| resolve(self, argument)).transpose()
    }

    fn clause_expr<'a>(&mut self, argument: &'a ast::ClauseArgument) -> Checked<&'a ast::Expr> {
        match &argument.value {
            ClauseValue::Expr(expr) => Ok(expr),
            _ => Err(self.clause_error(argument.span, "expected an expression")),
        }
    }

    fn clause_integer(&mut self, argument: &ast::ClauseArgument) -> Checked<ExprId> {
        let expr = self.clause_expr(argument)?;
        self.integer_expr(expr)
    }

    fn positive(&mut self, argument: &ast::ClauseArgument) -> Checked<ExprId> {
        let expr = self.clause_integer(argument)?;
        match self.program.integer(expr) {
            Some(value @ ..=0) => {
                Err(self.clause_error(argument.span, format!("this must be positive, not {value}")))
            }
            _ => Ok(expr),
        }
    }

    fn clause_constant(
        &mut self,
        argument: &ast::ClauseArgument,
        range: std::ops::RangeInclusive<i64>,
        wanted: &str,
    ) -> Checked<i64> {
        let expr = self.clause_expr(argument)?;
        match self.constant_integer(expr)? {
            value if range.contains(&value) => Ok(value),
            value => Err(self.clause_error(argument.span, format!("this must be {wanted}, not {value}"))),
        }
    }

    fn clause_size(&mut self, argument: &ast::ClauseArgument) -> Checked<Size> {
        match argument.value {
            ClauseValue::Star => Ok(Size::Any),
            _ => self.positive(argument).map(Size::Given),
        }
    }

    /// An integer is true unless it is zero, as in C.
    fn clause_condition(&mut self, argument: &ast::ClauseArgument) -> Checked<ExprId> {
        let expr = self.clause_expr(argument)?;
        let value = self.expr(expr)?;
        let Expr { ty, rank, span, .. } = self.program[value];
        match (ty, rank) {
            (Type::Logical(_), 0) => Ok(value),
            (Type::Integer(_), 0) => {
                let zero = self.program.add_expr(ExprKind::Constant(Value::Integer(0)), ty, 0, span);
                Ok(self.program.add_expr(
                    ExprKind::Compare(Comparison::Ne, value, zero),
                    Type::Logical(4),
                    0,
                    span,
                ))
            }
            _ => Err(self.report(Diagnostic::error(
                Code::TypeMismatch,
                span,
                "a condition must be a logical scalar",
            ))),
        }
    }

    pub(super) fn wait(&mut self, arguments: &[ast::ClauseArgument], to: &mut Clauses) -> Checked<()> {
        let earlier = to.wait.take();
        let mut wait = Wait::default();
        for argument in arguments {
            let value = self.clause_integer(argument)?;
            match argument.modifier {
                Some(Modifier::Devnum) => wait.device = Some(value),
                _ => wait.queues.push(value),
            }
        }
        to.wait = Some(match earlier {
            None => wait,
            Some(earlier) if earlier.device.or(wait.device).is_some() => {
                let span = earlier.device.or(wait.device).map_or(Span::default(), |it| self.program[it].span);
                return Err(
                    self.report(Diagnostic::unsupported(span, "`devnum` beside another `wait` clause"))
                );
            }
            Some(earlier) if earlier.queues.is_empty() || wait.queues.is_empty() => Wait::default(),
            Some(earlier) => Wait { device: None, queues: [earlier.queues, wait.queues].concat() },
        });
        Ok(())
    }

    pub(super) fn gang(&mut self, arguments: &[ast::ClauseArgument]) -> Checked<Gang> {
        let mut gang = Gang::default();
        for argument in arguments {
            let repeated = match argument.modifier {
                Some(Modifier::Static) => gang.chunk.replace(self.clause_size(argument)?).is_some(),
                Some(Modifier::Dim) => {
                    gang.dim.replace(self.clause_constant(argument, 1..=3, "1, 2 or 3")? as u8).is_some()
                }
                _ => gang.num.replace(self.positive(argument)?).is_some(),
            };
            if repeated {
                return Err(
                    self.clause_error(argument.span, "`gang` takes each of `num`, `dim` and `static` once")
                );
            }
        }
        Ok(gang)
    }

    pub(super) fn device_types(&mut self, clause: &ast::Clause) -> Checked<Vec<DeviceType>> {
        let mut devices = Vec::new();
        for argument in &clause.arguments {
            let name = word(argument).unwrap_or_default();
            let short = name.trim_start_matches("acc_device_");
            match DEVICE_TYPES.iter().find(|(known, _)| *known == short) {
                _ if argument.value == ClauseValue::Star => devices.push(DeviceType::Any),
                Some(&(_, device)) => devices.push(device),
                None => {
                    let names = DEVICE_TYPES.iter().map(|&(name, _)| name);
                    let help =
                        format!("the device types are {}", names.clone().collect::<Vec<_>>().join(", "));
                    let error = Diagnostic::error(Code::Clause, argument.span, "unknown device type");
                    return Err(self.report(error.with_help(help).with_suggestion(name, names)));
                }
            }
        }
        Ok(devices)
    }

    /// What one argument names: nothing for a named constant, which every device has anyway.
    fn objects(&mut self, argument: &ast::ClauseArgument) -> Checked<Vec<Object>> {
        let explicit = |expr| Object { expr, implicit: false };
        if let ClauseValue::CommonBlock(name) = &argument.value {
            let members = self.common_members(name)?;
            let whole = |member| explicit(crate::acc::reference(&mut self.program, member, argument.span));
            return Ok(members.into_iter().map(whole).collect());
        }
        let written = self.clause_expr(argument)?;
        let expr = self.expr(written)?;
        let named = matches!(written.kind, ast::ExprKind::Name(_) | ast::ExprKind::Apply { .. });
        let designator = match &self.program[expr].kind {
            ExprKind::Constant(_) if named => return Ok(Vec::new()),
            ExprKind::Designator(designator) => designator,
            _ => {
                return Err(
                    self.clause_error(argument.span, "expected a variable, a component or an array section")
                );
            }
        };
        if matches!(self.program[designator.base].storage, Storage::Constant { .. }) {
            return Ok(Vec::new());
        }
        let problem = designator.steps.iter().find_map(|step| match step {
            Step::Substring { .. } => Some("a substring"),
            Step::RealPart | Step::ImaginaryPart => Some("a part of a complex number"),
            Step::Section(subscripts) if subscripts.iter().any(|it| matches!(it, Subscript::Vector(_))) => {
                Some("a vector subscript")
            }
            _ => None,
        });
        match problem {
            Some(problem) => Err(self.clause_error(argument.span, format!("a clause cannot name {problem}"))),
            None if self.program[expr].rank == ASSUMED_RANK => {
                Err(self.report(Diagnostic::unsupported(argument.span, "an assumed-rank array in a clause")))
            }
            None => Ok(vec![explicit(expr)]),
        }
    }

    pub(super) fn mappings(
        &mut self,
        action: Action,
        arguments: &[ast::ClauseArgument],
        to: &mut Clauses,
    ) -> Checked<()> {
        let mut result = Ok(());
        for argument in arguments {
            let added = self.objects(argument).and_then(|objects| {
                objects.into_iter().try_for_each(|object| {
                    self.check_mapping(action, object.expr)?;
                    let readonly = argument.modifier == Some(Modifier::Readonly);
                    let zero = argument.modifier == Some(Modifier::Zero);
                    self.add_mapping(Mapping { action, object, readonly, zero }, to);
                    Ok(())
                })
            });
            result = result.and(added);
        }
        result
    }

    /// `copyin(a) copyout(a)` is `copy(a)`: mapped one after the other, the second would find `a` present.
    fn add_mapping(&mut self, new: Mapping, to: &mut Clauses) {
        use Action::*;
        let moves = |action| matches!(action, Copy | Copyin | Copyout | Create);
        let twin =
            |it: &&mut Mapping| moves(it.action) && same(&self.program, it.object.expr, new.object.expr);
        match to.data.iter_mut().find(twin).filter(|_| moves(new.action)) {
            Some(old) if old.action == Create => *old = new,
            Some(old) if old.action == new.action || new.action == Create => {}
            Some(old) => *old = Mapping::new(Copy, new.object),
            None => to.data.push(new),
        }
    }

    fn check_mapping(&mut self, action: Action, expr: ExprId) -> Checked<()> {
        let program = &self.program;
        let Some(designator) = program.designator(expr) else { return Ok(()) };
        let entity = program.whole_entity(designator);
        let strided = designator.steps.iter().any(|step| match step {
            Step::Section(subscripts) => subscripts.iter().any(|subscript| {
                matches!(subscript, Subscript::Range { stride: Some(stride), .. } if program.integer(*stride) != Some(1))
            }),
            _ => false,
        });
        let needs_extent =
            !matches!(action, Action::Present | Action::DevicePtr | Action::UseDevice | Action::NoCreate);
        let problem = match (action, entity) {
            (Action::Attach | Action::Detach, entity) if !entity.is_some_and(Entity::is_descriptor) => {
                "only a pointer or an allocatable can be attached or detached"
            }
            (Action::UpdateHost | Action::UpdateDevice | Action::Cache, None) => return Ok(()),
            _ if strided => "a section in a data clause cannot have a stride",
            (_, Some(Entity { shape: Shape::AssumedSize { .. }, .. })) if needs_extent => {
                "the size of an assumed-size array is unknown: name a section, such as `a(1:n)`"
            }
            _ => return Ok(()),
        };
        Err(self.clause_error(self.program[expr].span, problem))
    }

    fn private_objects(&mut self, clause: &ast::Clause) -> Checked<Vec<Object>> {
        let results: Vec<_> = clause.arguments.iter().map(|argument| self.objects(argument)).collect();
        let objects = results.into_iter().collect::<Checked<Vec<_>>>()?.concat();
        for object in &objects {
            let span = self.program[object.expr].span;
            let whole = self.program.whole_variable(object.expr).map(|variable| &self.program[variable]);
            if whole.is_some_and(|variable| matches!(variable.shape, Shape::AssumedSize { .. })) {
                return Err(
                    self.clause_error(span, "an assumed-size array cannot be made private: name a section")
                );
            }
            let ty = self.program[object.expr].ty;
            let is_private_pointer = clause.kind == ClauseKind::Private && whole.is_some_and(|it| it.pointer);
            if ty.is_polymorphic() || (owns_memory(&self.program, ty) && !is_private_pointer) {
                let what = "private copies of a polymorphic variable or of one with allocatable components";
                return Err(self.report(Diagnostic::unsupported(span, what)));
            }
        }
        Ok(objects)
    }

    fn reduction_clause(&mut self, clause: &ast::Clause, to: &mut Clauses) -> Checked<()> {
        let written = clause.operator.unwrap_or(ReductionOperator::Add);
        if written == ReductionOperator::Subtract {
            let warning = Diagnostic::warning(Code::Clause, clause.span, "OpenACC has no `-` reduction");
            self.report(warning.with_help("it is taken as `+`, which gives the same result"));
        }
        let operator = super::super::construct::reduce_op(written);
        let objects = self.private_objects(clause)?;
        if objects.len() < clause.arguments.len() {
            return Err(self.clause_error(clause.span, "a named constant cannot be reduced"));
        }
        for object in objects {
            let Expr { ty, span, .. } = self.program[object.expr];
            if !reduces(&self.program, operator, ty) {
                let message = format!("`{written}` cannot reduce a variable of type {}", self.spell(ty));
                return Err(self.report(Diagnostic::error(Code::TypeMismatch, span, message)));
            }
            if self.program.uniform_type(ty).is_none() {
                let what = "a reduction on a derived type whose components differ in type or kind";
                let error = Diagnostic::unsupported(span, what);
                return Err(self.report(error.with_help("list its components instead")));
            }
            to.reductions.push((operator, object));
        }
        Ok(())
    }
}

fn reduces(program: &Program, operator: ReduceOp, ty: Type) -> bool {
    use ReduceOp::*;
    match (operator, ty) {
        (_, Type::Derived(id)) => {
            program[id].components.iter().all(|it| !it.is_descriptor() && reduces(program, operator, it.ty))
        }
        (Add | Multiply, _) => ty.is_numeric(),
        (Max | Min | Greater | Less, _) => matches!(ty, Type::Integer(_) | Type::Real(_)),
        (Iand | Ior | Ieor, _) => matches!(ty, Type::Integer(_)),
        (And | Or | Eqv | Neqv, _) => matches!(ty, Type::Logical(_)),
    }
}

fn owns_memory(program: &Program, ty: Type) -> bool {
    let owns = |it: &Component| it.allocatable || (!it.pointer && owns_memory(program, it.ty));
    ty.derived().is_some_and(|id| program[id].components.iter().any(owns))
}

fn component_depth(designator: &Designator) -> usize {
    designator.steps.iter().filter(|step| matches!(step, Step::Component { .. })).count()
}

//! Names with subscripts and components: variables, parts of constants, and what may be assigned to.

use std::rc::Rc;

use super::fold::Folder;
use super::scope::{Meaning, NamedConstant};
use super::{Checked, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue};
use crate::tree::{
    ASSUMED_RANK, Designator, Entity, ExprId, ExprKind, Intent, Intrinsic, Length, ProcId, Shape, Step,
    Storage, Subscript, Type, Value, VarId, Variable,
};

/// A designator that is still being read.
#[derive(Clone)]
pub(super) struct Path {
    base: Base,
    steps: Vec<Step>,
    pub(super) ty: Type,
    /// The rank of the parts that are finished.
    rank: u8,
    /// The rank of the last part, if subscripts may still follow it.
    open_rank: u8,
}

#[derive(Clone)]
enum Base {
    Variable(VarId),
    Constant(Rc<NamedConstant>),
}

#[derive(Clone)]
pub(super) enum Reference {
    Path(Path),
    Value(ExprId),
}

pub(super) fn name_of(expr: &ast::Expr) -> Option<ast::Name> {
    match &expr.kind {
        ast::ExprKind::Name(text) => Some(ast::Name { text: text.clone(), span: expr.span }),
        _ => None,
    }
}

fn is_range(arguments: &[ast::Argument]) -> bool {
    matches!(arguments, [ast::Argument { value: ArgumentValue::Range(_), .. }])
}

impl Sema<'_> {
    pub(super) fn reference(&mut self, expr: &ast::Expr) -> Checked<ExprId> {
        let reference = self.partial_reference(expr)?;
        Ok(self.finish(reference, expr.span))
    }

    pub(super) fn partial_reference(&mut self, expr: &ast::Expr) -> Checked<Reference> {
        match &expr.kind {
            _ if let Some(name) = name_of(expr) => self.named(&name),
            ast::ExprKind::Component { base, name } => {
                let object = self.partial_reference(base)?;
                self.component(object, base.span, name)
            }
            ast::ExprKind::Apply { base, arguments } => {
                let whole = match &base.kind {
                    _ if let Some(name) = name_of(base) => {
                        // An interface body may use its host's names without `import`, but those hide no intrinsic.
                        if self.is_intrinsic(&name.text) && self.is_out_of_sight(&name.text) {
                            let actuals = self.actuals(arguments)?;
                            return self
                                .intrinsic_function(&name.text, &actuals, expr.span)
                                .map(Reference::Value);
                        }
                        if !self.is_subscripted(&name, arguments)? {
                            return self
                                .function_reference(&name, arguments, expr.span)
                                .map(Reference::Value);
                        }
                        self.named(&name)?
                    }
                    ast::ExprKind::Component { base: object, name } => {
                        let reference = self.partial_reference(object)?;
                        if let Some(call) =
                            self.bound_call(&reference, object.span, name, arguments, expr.span)?
                        {
                            return self.function_result(call, expr.span).map(Reference::Value);
                        }
                        self.component(reference, object.span, name)?
                    }
                    _ => self.partial_reference(base)?,
                };
                let path = self.reopen(whole)?;
                self.subscript(path, arguments, expr.span).map(Reference::Path)
            }
            _ => self.expr(expr).map(Reference::Value),
        }
    }

    /// Whether `name(arguments)` is part of a variable or constant, and not a call.
    fn is_subscripted(&mut self, name: &ast::Name, arguments: &[ast::Argument]) -> Checked<bool> {
        if !self.find_generic(&name.text).is_empty() {
            return Ok(false);
        }
        Ok(match self.lookup(&name.text, name.span)? {
            Some(Meaning::Variable(id)) => self.program[id].rank() > 0 || is_range(arguments),
            Some(Meaning::Constant(_) | Meaning::Value(_)) => true,
            None => is_range(arguments),
            Some(_) => false,
        })
    }

    fn named(&mut self, name: &ast::Name) -> Checked<Reference> {
        let path = |base, entity: &Entity| Path {
            base,
            steps: Vec::new(),
            ty: entity.ty,
            rank: 0,
            open_rank: entity.rank(),
        };
        let what = match self.lookup_or_imply(name)? {
            Meaning::Variable(id) => return Ok(Reference::Path(path(Base::Variable(id), &self.program[id]))),
            Meaning::Constant(it) => {
                return Ok(Reference::Path(path(Base::Constant(it.clone()), &it.entity)));
            }
            Meaning::Value(value) => return Ok(Reference::Value(value)),
            Meaning::Procedure(id) => return Ok(Reference::Value(self.procedure_value(id, name.span))),
            Meaning::Intrinsic(intrinsic) => {
                let id = self.intrinsic_procedure(&intrinsic, name.span)?;
                return Ok(Reference::Value(self.procedure_value(id, name.span)));
            }
            Meaning::Type(_) => "a type",
            Meaning::Namelist(..) => "a namelist group",
            Meaning::StatementFunction(_) => "a statement function",
        };
        self.fail(Code::TypeMismatch, name.span, format!("`{}` is {what}, not a value", name.text))
    }

    pub(super) fn procedure_value(&mut self, id: ProcId, span: Span) -> ExprId {
        self.want(id);
        self.note_address_taken(id);
        self.make(ExprKind::Procedure(id), Type::Procedure(id), 0, span)
    }

    pub(super) fn note_address_taken(&mut self, id: ProcId) {
        if let Some(host) = self.program[id].host {
            self.program[host].has_closures = true;
        }
    }

    /// Opens a finished expression for more steps.
    fn reopen(&mut self, reference: Reference) -> Checked<Path> {
        let id = match reference {
            Reference::Path(path) => return Ok(path),
            Reference::Value(id) => id,
        };
        let (ty, rank, span) = (self.ty(id), self.rank(id), self.span(id));
        let (base, steps) = match &self.program[id].kind {
            ExprKind::Designator(designator) => (Base::Variable(designator.base), designator.steps.clone()),
            ExprKind::Constant(value) if rank == 0 => (
                Base::Constant(NamedConstant::new(
                    Entity::new("constant", span, ty, Shape::Scalar),
                    value.clone(),
                )),
                Vec::new(),
            ),
            _ => {
                return self.fail(
                    Code::Syntax,
                    span,
                    "only a variable or a constant can have subscripts or components",
                );
            }
        };
        Ok(Path { base, steps, ty, rank, open_rank: 0 })
    }

    pub(super) fn finish(&mut self, reference: Reference, span: Span) -> ExprId {
        let Path { base, steps, ty, rank, open_rank } = match reference {
            Reference::Path(path) => path,
            Reference::Value(id) => return id,
        };
        let base = match base {
            Base::Variable(id) => id,
            Base::Constant(constant) => {
                let shape = match steps.last() {
                    None => &constant.entity.shape,
                    Some(&Step::Component { of, index }) => &self.program[of].components[index].shape,
                    Some(_) => &Shape::Scalar,
                };
                let bounds = self.program.constant_bounds(shape).unwrap_or_default();
                let value = match steps[..] {
                    // A constant expression would lose these lower bounds.
                    _ if bounds.iter().any(|&(lower, _)| lower != 1) => None,
                    [] => Some(constant.value.clone()).filter(|value| *value != Value::Undefined),
                    _ => {
                        Folder::new(&self.program, usize::MAX).part(&constant.entity, &constant.value, &steps)
                    }
                };
                match value {
                    Some(value) => return self.constant(value, ty, span),
                    None => self.constant_in_memory(&constant),
                }
            }
        };
        self.make(ExprKind::Designator(Designator { base, steps }), ty, rank.max(open_rank), span)
    }

    pub(super) fn variable_expr(&mut self, id: VarId, span: Span) -> ExprId {
        let (ty, rank) = (self.program[id].ty, self.program[id].rank());
        self.make(ExprKind::Designator(Designator { base: id, steps: Vec::new() }), ty, rank, span)
    }

    /// A designator or scalar constant with one more step, which leaves it this type and rank.
    pub(super) fn with_step(&mut self, object: ExprId, step: Step, ty: Type, rank: u8) -> Checked<ExprId> {
        let mut path = self.reopen(Reference::Value(object))?;
        path.steps.push(step);
        Ok(self.finish(Reference::Path(Path { ty, rank, ..path }), self.span(object)))
    }

    fn constant_in_memory(&mut self, constant: &NamedConstant) -> VarId {
        *constant.variable.get_or_init(|| {
            let link_name = format!("_AK{}K{}", constant.entity.name, self.next_number());
            let variable = Variable::new(constant.entity.clone(), Storage::Constant { link_name }, None);
            self.program.variables.push(Variable { initial: Some(constant.value.clone()), ..variable })
        })
    }

    pub(super) fn is_named_constant(&self, id: VarId) -> bool {
        matches!(self.program[id].storage, Storage::Constant { .. })
    }

    pub(super) fn component(
        &mut self,
        object: Reference,
        object_span: Span,
        name: &ast::Name,
    ) -> Checked<Reference> {
        let mut path = self.reopen(object)?;
        let inquiry = match (path.ty, name.text.as_str()) {
            (Type::Character(..), "len") => Some(Intrinsic::Len),
            (ty, "kind") if ty.kind().is_some() => Some(Intrinsic::Kind),
            _ => None,
        };
        if let Some(inquiry) = inquiry {
            let object = self.finish(Reference::Path(path), object_span);
            return self.apply_intrinsic(inquiry, &[object], object_span.to(name.span)).map(Reference::Value);
        }
        if path.open_rank == ASSUMED_RANK {
            return self.fail(
                Code::TypeMismatch,
                object_span,
                "an assumed-rank array can only be passed on or asked about",
            );
        }
        (path.rank, path.open_rank) = (self.combined_rank(path.rank, path.open_rank, object_span)?, 0);
        match (path.ty, name.text.as_str()) {
            (Type::Complex(kind), "re" | "im") => {
                path.steps.push(if name.text == "re" { Step::RealPart } else { Step::ImaginaryPart });
                path.ty = Type::Real(kind);
            }
            (Type::Derived(ty) | Type::Class(ty), _) => {
                let Some(steps) = self.component_path(ty, &name.text) else {
                    return self.no_component(ty, name);
                };
                path.steps.extend(steps);
                if let Some(&Step::Component { of, index }) = path.steps.last() {
                    self.check_component_access(of, index, name)?;
                    let component = &self.program[of].components[index];
                    if path.rank > 0 && component.is_descriptor() {
                        let message = format!(
                            "`{}` is allocatable or a pointer, so it cannot be taken from each element of an array",
                            name.text
                        );
                        return self.fail(Code::TypeMismatch, name.span, message);
                    }
                    (path.ty, path.open_rank) = (component.ty, component.rank());
                }
            }
            (ty, _) => {
                return self.fail(
                    Code::TypeMismatch,
                    name.span,
                    format!("{} has no component `{}`", self.spell(ty), name.text),
                );
            }
        }
        Ok(Reference::Path(path))
    }

    fn combined_rank(&mut self, outer: u8, inner: u8, span: Span) -> Checked<u8> {
        if outer > 0 && inner > 0 {
            return self.fail(Code::TypeMismatch, span, "only one part of a designator may be an array");
        }
        Ok(outer.max(inner))
    }

    fn subscript(&mut self, mut path: Path, arguments: &[ast::Argument], span: Span) -> Checked<Path> {
        if let Some(keyword) = arguments.iter().find_map(|argument| argument.keyword.as_ref()) {
            return self.fail(Code::Syntax, keyword.span, "a subscript has no keyword");
        }
        match (path.open_rank, path.ty, arguments) {
            (
                0,
                Type::Character(kind, length),
                [ast::Argument { value: ArgumentValue::Range(range), .. }],
            ) if range.stride.is_none() => {
                let start =
                    self.optional_integer(&range.lower)?.unwrap_or_else(|| self.integer_constant(1, span));
                let end = self.optional_integer(&range.upper)?;
                let declared = if let Length::Constant(length) = length { Some(length as i64) } else { None };
                let last = end.map_or(declared, |end| self.program.integer(end));
                let count = self
                    .program
                    .integer(start)
                    .zip(last)
                    .and_then(|(first, last)| crate::tree::trip_count(first, last, 1));
                path.steps.push(Step::Substring { start, end });
                return Ok(Path {
                    ty: Type::Character(
                        kind,
                        count.map_or(Length::Assumed, |count| Length::Constant(count as u64)),
                    ),
                    ..path
                });
            }
            (0, ..) => {
                return self.fail(
                    Code::TypeMismatch,
                    span,
                    "this is not an array, so it cannot have subscripts",
                );
            }
            (ASSUMED_RANK, ..) => {
                return self.fail(Code::TypeMismatch, span, "an assumed-rank array cannot have subscripts");
            }
            (rank, ..) if usize::from(rank) != arguments.len() => {
                let message = format!(
                    "this array has rank {rank}, so it takes {rank} subscripts, not {}",
                    arguments.len()
                );
                return self.fail(Code::TypeMismatch, span, message);
            }
            _ => {}
        }
        let subscripts = self.each(arguments, Self::one_subscript)?;
        let index =
            |subscript: &Subscript| if let Subscript::Index(index) = subscript { Some(*index) } else { None };
        let indices: Vec<_> = subscripts.iter().filter_map(index).collect();
        let rank = (subscripts.len() - indices.len()) as u8;
        if let (Base::Variable(id), [], Some(Subscript::Range { upper: None, .. })) =
            (&path.base, &path.steps[..], subscripts.last())
            && matches!(self.program[*id].shape, Shape::AssumedSize { .. })
        {
            return self.fail(
                Code::TypeMismatch,
                span,
                "a section of an assumed-size array needs its last upper bound",
            );
        }
        path.steps.push(if rank == 0 { Step::Element(indices) } else { Step::Section(subscripts) });
        Ok(Path { rank: self.combined_rank(path.rank, rank, span)?, open_rank: 0, ..path })
    }

    pub(super) fn optional_integer(&mut self, expr: &Option<ast::Expr>) -> Checked<Option<ExprId>> {
        expr.as_ref().map(|expr| self.integer_expr(expr)).transpose()
    }

    fn one_subscript(&mut self, argument: &ast::Argument) -> Checked<Subscript> {
        match &argument.value {
            ArgumentValue::Range(range) => {
                let parts = self.each([&range.lower, &range.upper, &range.stride], Self::optional_integer)?;
                if parts[2].is_some_and(|stride| self.program.integer(stride) == Some(0)) {
                    return self.fail(Code::Constant, argument.span, "a stride cannot be zero");
                }
                Ok(Subscript::Range { lower: parts[0], upper: parts[1], stride: parts[2] })
            }
            ArgumentValue::Expr(expr) => {
                let index = self.value(expr)?;
                match (self.ty(index), self.rank(index)) {
                    (Type::Integer(_), 0) => Ok(Subscript::Index(index)),
                    (Type::Integer(_), 1) => Ok(Subscript::Vector(index)),
                    (Type::Real(_), 0) => {
                        self.report(Diagnostic::warning(
                            Code::TypeMismatch,
                            expr.span,
                            "this real subscript is truncated",
                        ));
                        self.convert(index, self.default_integer()).map(Subscript::Index)
                    }
                    _ => self.expected(index, "an integer subscript"),
                }
            }
            _ => self.fail(Code::Syntax, argument.span, "expected a subscript"),
        }
    }

    /// The declaration of the variable, component or pointer result that an expression is the whole of.
    pub(super) fn whole_entity(&self, id: ExprId) -> Option<&Entity> {
        match &self.program[id].kind {
            ExprKind::Designator(designator) => self.program.whole_entity(designator),
            ExprKind::Call(call) => self
                .program
                .interface(call)
                .result
                .map(|result| &self.program[result].entity)
                .filter(|result| result.pointer),
            _ => None,
        }
    }

    pub(super) fn is_pointer(&self, id: ExprId) -> bool {
        self.whole_entity(id).is_some_and(|entity| entity.pointer)
    }

    pub(super) fn is_allocatable(&self, id: ExprId) -> bool {
        self.whole_entity(id).is_some_and(|entity| entity.allocatable)
    }

    /// How many pointers a designator names, the one that it may end with included.
    pub(super) fn pointers_in(&self, designator: &Designator) -> usize {
        let is_pointer = |step: &&Step| matches!(step, Step::Component { of, index } if self.program[*of].components[*index].pointer);
        usize::from(self.program[designator.base].pointer)
            + designator.steps.iter().filter(is_pointer).count()
    }

    /// Why an expression cannot be given a value, or, if `association`, a new target or allocation.
    pub(super) fn why_fixed(&self, id: ExprId, association: bool) -> Option<String> {
        let Some(designator) = self.program.designator(id).filter(|it| !self.is_named_constant(it.base))
        else {
            let constant = matches!(self.program[id].kind, ExprKind::Constant(_) | ExprKind::Designator(_));
            let what = if constant { "a constant" } else { "an expression" };
            return (association || !self.is_pointer(id)).then(|| format!("this is {what}, not a variable"));
        };
        if self.pointers_in(designator) > usize::from(association && self.is_pointer(id)) {
            return None;
        }
        let variable = &self.program[designator.base];
        let why = match self.protected.get(&designator.base) {
            _ if variable.intent == Some(Intent::In) => "is intent(in)",
            _ if self.body.loop_variables.contains(&designator.base) => {
                "is the variable of a loop that is running"
            }
            Some(None) => "stands for something that is not a changeable variable",
            Some(&Some(module)) if !self.is_inside(module) => "is protected",
            _ => return None,
        };
        Some(format!("`{}` {why}", variable.name))
    }

    pub(super) fn require_definable(&mut self, id: ExprId, association: bool) -> Checked<ExprId> {
        match self.why_fixed(id, association) {
            Some(why) => {
                self.fail(Code::Assignment, self.span(id), format!("{why}, so it cannot be changed here"))
            }
            None => Ok(id),
        }
    }
}

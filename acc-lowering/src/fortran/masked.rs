//! `where`: each statement reads all that it needs before it stores anything.

use super::derived::Finalize;

use super::*;

/// The variables that these statements define.
pub(super) fn written(program: &Program, statements: &[Stmt]) -> Vec<ExprId> {
    let mut written = Vec::new();
    walk_statements(statements, &mut |statement| match &statement.kind {
        StmtKind::Assign { target, .. } | StmtKind::PointerAssign { pointer: target, .. } => {
            written.push(*target)
        }
        StmtKind::Call(call) => written
            .extend(call.arguments.first().copied().flatten().filter(|&it| program.designator(it).is_some())),
        _ => {}
    });
    written
}

/// Whether a mask controls this operation, and nothing would notice if it were done twice.
fn is_controlled(program: &Program, part: ExprId) -> bool {
    match &program[part].kind {
        ExprKind::Call(call) => program.interface(call).elemental && program.interface(call).pure,
        ExprKind::Intrinsic(intrinsic, _) => intrinsic.class() == IntrinsicClass::Elemental,
        ExprKind::Array { .. } | ExprKind::Reusing { .. } | ExprKind::Structure(_) => false,
        _ => true,
    }
}

/// Whether these statements call a procedure that may change anything.
fn call_impure(program: &Program, statements: &[Stmt]) -> bool {
    let mut found = false;
    walk_statements(statements, &mut |it| {
        found |= matches!(&it.kind, StmtKind::Call(call) if !program.interface(call).pure)
    });
    program.walk_block_exprs(statements, &mut |it| {
        found |= matches!(&program[it].kind, ExprKind::Call(call) if !program.interface(call).pure);
    });
    found
}

impl<'a> Lowering<'a> {
    pub(super) fn where_construct(
        &mut self,
        branches: &'a [Branch],
        otherwise: &'a [Stmt],
        outer: Option<&Array<'a>>,
    ) -> Lowered<()> {
        let blocks = || branches.iter().map(|branch| &branch.body[..]).chain([otherwise]);
        let targets: Vec<_> = blocks().flat_map(|block| written(self.program, block)).collect();
        let has_effects = !self.frame.on_device && blocks().any(|block| call_impure(self.program, block));
        let mut remaining = outer.cloned();
        for branch in branches {
            let condition = match remaining {
                Some(_) => self.array_of(branch.condition, Wanted::Masked(None))?,
                None => self.array(branch.condition)?,
            };
            if let Some(remaining) = &remaining {
                self.check_mask(branch.condition, &condition, remaining)?;
            }
            let mut chosen = within(remaining.as_ref(), &condition, true);
            let changes = |&target: &ExprId| match targets.len() {
                1 => self.conflicts(target, &condition),
                _ => self.overlaps(target, &condition),
            };
            if has_effects || targets.iter().any(changes) || self.has_effects(branch.condition) {
                chosen = Array::stored(self.copied(&chosen)?);
            }
            self.masked_statements(&branch.body, &chosen)?;
            remaining = Some(within(remaining.as_ref(), &chosen, false));
        }
        remaining.map_or(Ok(()), |remaining| self.masked_statements(otherwise, &remaining))
    }

    pub(super) fn masked_statements(&mut self, statements: &'a [Stmt], mask: &Array<'a>) -> Lowered<()> {
        statements.iter().try_for_each(|statement| {
            self.locate(statement.span);
            self.scoped(|this| match &statement.kind {
                &StmtKind::Assign { target, value } => this.masked_assignment(target, value, mask),
                StmtKind::Where { branches, otherwise } => {
                    this.where_construct(branches, otherwise, Some(mask))
                }
                StmtKind::Call(call)
                    if let Some(arguments) = this.elemental_arguments(call, Some(mask))? =>
                {
                    this.ordered_loops(&mask.extents, &mut |this, at| {
                        let wanted = mask.value(this, at)?;
                        this.when(wanted, |this| arguments.at(this, at, |this| this.call(call).map(drop)))
                    })
                }
                _ => this.unsupported("this statement in `where`"),
            })
        })
    }

    /// A scalar operation under a mask is not done unless some element needs it, since it may be `total / count(mask)`.
    /// `None` for what is evaluated beforehand: what cannot fail, what the mask does not control, and what `target` changes.
    pub(super) fn masked_scalar(
        &mut self,
        expr: ExprId,
        target: Option<ExprId>,
    ) -> Lowered<Option<Array<'a>>> {
        let program = self.program;
        let is_controlled = |part| is_controlled(program, part);
        let is_plain = program.constant(expr).is_some()
            || program.whole_variable(expr).is_some() && !self.may_be_absent(expr);
        let ty = program[expr].ty;
        if is_plain || ty.is_polymorphic() || !is_controlled(expr) {
            return Ok(None);
        }
        let reads = self.every_read(expr);
        let changes = target.is_some_and(|target| reads.iter().any(|&read| self.is_changed_by(read, target)));
        if !changes && !program.any_part(expr, |part| !is_controlled(part)) {
            return Ok(Some(Array {
                reads,
                ..Array::computed(ty, Vec::new(), move |this, _| this.evaluate(expr))
            }));
        }
        if program.designator(expr).is_some() {
            return Ok(None);
        }
        let mut array = self.elemental(expr, Wanted::Masked(target))?;
        array.reads.extend(reads.into_iter().filter(|read| read.is_of(expr)));
        Ok(Some(array))
    }

    /// `a(k/j)`, whose vector subscript is computed only for the elements that are needed.
    pub(super) fn masked_gather(
        &mut self,
        expr: ExprId,
        designator: &'a Designator,
        wanted: Wanted,
    ) -> Lowered<Option<Array<'a>>> {
        let (program, mut vector) = (self.program, None);
        designator.for_each_expr(&mut |subscript| {
            vector = vector.or(Some(subscript).filter(|&it| program[it].rank > 0))
        });
        let is_computed = |&it: &ExprId| program.designator(it).is_none() && program.constant(it).is_none();
        let Some(vector) = vector.filter(is_computed) else { return Ok(None) };
        // The other subscripts are evaluated for each element.
        let mut repeatable = true;
        designator.for_each_expr(&mut |it| {
            repeatable &= it == vector || !program.any_part(it, |part| !is_controlled(program, part))
        });
        if program[expr].rank != 1 || program[expr].ty.is_polymorphic() || !repeatable {
            return Ok(None);
        }
        let indices = self.array_of(vector, wanted)?;
        let array = Array::computed(program[expr].ty, indices.extents.clone(), move |this, at| {
            let index = indices.element(this, at)?;
            let only = this.in_memory(index, indices.ty).with_extents(this.b, &[this.b.i64(1)]);
            let one = this.with_overrides(vec![(vector, Datum::Place(only))], |this| {
                this.designated_elements(designator)
            })?;
            one.element(this, &[this.b.i64(0)])
        });
        Ok(Some(Array { reads: self.every_read(expr), ..array }))
    }

    /// Like [`Self::copied`], of just the elements that `mask` selects. `like` gives their length and dynamic type.
    pub(super) fn copied_under(
        &mut self,
        source: &Array<'a>,
        like: &Array<'a>,
        mask: &Array<'a>,
    ) -> Lowered<Array<'a>> {
        let model = self.element_model(like)?;
        let copy = self.temporary_like(&model, &mask.extents)?;
        if self.needs_destruction(copy.ty) {
            self.initialize(&copy)?;
            self.destroy_later(&copy, Finalize::No);
        }
        let copy = Array::stored(copy);
        self.each_pair(&copy, source, Some(mask), Self::initialize_element)?;
        Ok(copy)
    }

    fn masked_assignment(&mut self, target: ExprId, value: ExprId, mask: &Array<'a>) -> Lowered<()> {
        let mut source = self.array_of(value, Wanted::Masked(Some(target)))?;
        let elements = self.assigned_elements(target)?;
        elements.stored.iter().try_for_each(|place| self.check_data(target, place))?;
        self.check_mask(target, &elements, mask)?;
        self.check_mask(value, &source, mask)?;
        if self.conflicts(target, &source) {
            // Learning a string's length from the source may compute an element that is masked out.
            let is_string = matches!(source.ty, Type::Character(..));
            source = self.copied_under(&source, if is_string { &elements } else { &source }, mask)?;
        }
        self.each_pair(&elements, &source, Some(mask), Self::assign_element)
    }
}

/// Where `outer` holds and `mask` is as `wanted`. Elsewhere `mask` is not evaluated.
pub(super) fn within<'a>(outer: Option<&Array<'a>>, mask: &Array<'a>, wanted: bool) -> Array<'a> {
    let (outer, mask) = (outer.cloned(), mask.clone());
    Array::computed(Type::Logical(1), mask.extents.clone(), move |this, at| {
        let inside = outer.as_ref().map_or(Ok(this.b.bool(true)), |outer| outer.value(this, at))?;
        let test = |this: &mut Lowering<'a>| {
            mask.value(this, at).map(|holds| if wanted { holds } else { this.b.not(holds) })
        };
        this.value_if(inside, test, this.b.bool(false)).map(Datum::Value)
    })
}

//! The dispatcher of statements, and the constructs that choose.

use super::jump::Jump;
use super::*;

impl<'a> Lowering<'a> {
    pub fn statement(&mut self, statement: &'a Stmt) -> Lowered<()> {
        self.locate(statement.span);
        self.announce_sweeps(statement)?;
        self.scoped(|this| this.dispatch(statement))
    }

    fn dispatch(&mut self, statement: &'a Stmt) -> Lowered<()> {
        match &statement.kind {
            &StmtKind::Assign { target, value } => self.assignment(target, value),
            StmtKind::PointerAssign { pointer, target, bounds } => {
                self.pointer_assignment(*pointer, *target, bounds)
            }
            StmtKind::Call(call) => self.call_statement(call),
            StmtKind::Intrinsic(intrinsic, arguments) => self.intrinsic_subroutine(*intrinsic, arguments),
            StmtKind::If { branches, otherwise } => self.first_arm(
                statement,
                branches.len() + 1,
                &mut |this, index| {
                    branches.get(index).map(|branch| this.condition(branch.condition)).transpose()
                },
                &mut |this, index| {
                    this.statements(branches.get(index).map_or(otherwise, |branch| &branch.body))
                },
            ),
            StmtKind::SelectCase { selector, cases, default } => {
                self.select_case(statement, *selector, cases, default)
            }
            StmtKind::Do(counted) => self.do_loop(statement, counted),
            StmtKind::While { id, condition, body } => self.while_loop(statement, *id, *condition, body),
            StmtKind::DoConcurrent(concurrent) => self.do_concurrent(concurrent),
            &StmtKind::Exit(id) => self.jump(Jump::Exit(id)),
            &StmtKind::Cycle(id) => self.jump(Jump::Cycle(id)),
            &StmtKind::GoTo(label) => self.jump(Jump::Label(label)),
            StmtKind::Return => self.jump(Jump::Return),
            &StmtKind::Label(label) => {
                self.label(label);
                Ok(())
            }
            &StmtKind::Stop { error, code, quiet } => self.stop(error, code, quiet),
            StmtKind::Block(scope) => self.block_construct(scope),
            StmtKind::Associate { names, body } => {
                let mut bindings = Vec::new();
                for &(name, selector) in names {
                    let mut place = self.place(selector)?;
                    if self.program.constant(selector).is_some() && place.ty.derived().is_some() {
                        // A bound procedure may write to its object, and constants are read-only.
                        place = self.copied(&Array::stored(place))?;
                    }
                    bindings.push((name, Binding::Data(Place { descriptor: None, ..place })));
                    self.frame.selectors.insert(name, selector);
                }
                self.with_bindings(bindings, |this| this.statements(body))
            }
            StmtKind::Select { selector, arms } => self.select_guarded(statement, *selector, arms),
            StmtKind::Where { branches, otherwise } => self.where_construct(branches, otherwise, None),
            StmtKind::Forall { header, body } => self.forall(header, body),
            StmtKind::Allocate(allocate) => self.with_status(allocate.status, |this| this.allocate(allocate)),
            StmtKind::Deallocate { objects, status } => {
                self.with_status(*status, |this| this.deallocate(objects, *status))
            }
            StmtKind::Io(io) => self.io(io),
            StmtKind::Acc(construct) => crate::acc::statement(self, statement, construct),
        }
    }

    fn select_case(
        &mut self,
        statement: &Stmt,
        selector: ExprId,
        cases: &'a [Case],
        default: &'a [Stmt],
    ) -> Lowered<()> {
        let ty = self.program[selector].ty;
        let mut chosen = self.evaluate(selector)?;
        if is_value_type(ty) {
            chosen = Datum::Value(self.value_of(&chosen));
        }
        let holds = |this: &mut Self, comparison, bound: &Option<Constant>| {
            let Some(bound) = bound else { return Ok(this.b.bool(true)) };
            let bound = this.constant(bound, ty)?;
            this.compare(comparison, ty, &chosen, &bound)
        };
        let matches = |this: &mut Self, case: &Case| {
            let mut any = this.b.bool(false);
            for (low, high) in &case.ranges {
                let within = if low.is_some() && low == high {
                    holds(this, Comparison::Eq, low)?
                } else {
                    this.b.and(holds(this, Comparison::Ge, low)?, holds(this, Comparison::Le, high)?)
                };
                any = this.b.or(any, within);
            }
            Ok(any)
        };
        self.first_arm(
            statement,
            cases.len() + 1,
            &mut |this, index| cases.get(index).map(|case| matches(this, case)).transpose(),
            &mut |this, index| this.statements(cases.get(index).map_or(default, |case| &case.body)),
        )
    }

    fn select_guarded(&mut self, statement: &Stmt, selector: ExprId, arms: &'a [Arm]) -> Lowered<()> {
        let object = self.place(selector)?;
        let mut test = |this: &mut Self, index: usize| this.guard_holds(arms[index].guard, &object);
        self.first_arm(statement, arms.len(), &mut test, &mut |this, index| {
            let Arm { guard, name, body } = &arms[index];
            let binding = this.guarded(*guard, &object, selector, &this.program[*name])?;
            this.frame.selectors.insert(*name, selector);
            this.with_bindings([(*name, binding)], |this| this.statements(body))
        })
    }

    fn guard_holds(&mut self, guard: Guard, object: &Place) -> Lowered<Option<Value>> {
        let descriptor = object.descriptor.unwrap_or(object.address);
        Ok(Some(match guard {
            Guard::Default => return Ok(None),
            Guard::Type(ty) => {
                let (actual, wanted) = (self.current_type(object)?, self.type_record(ty)?);
                self.b.compare(IntTest::Eq, actual, wanted)
            }
            Guard::Class(id) => {
                let (actual, wanted) = (self.current_type(object)?, self.type_record(Type::Derived(id))?);
                self.extends(actual, wanted)
            }
            Guard::AssumedSize => self.is_assumed_size(descriptor)?,
            Guard::Rank(rank) => {
                let b = self.b;
                let sized = b.or(b.is_zero(object.address), b.not(self.is_assumed_size(descriptor)?));
                b.and(sized, b.compare(IntTest::Eq, self.described_rank(descriptor), b.i64(rank.into())))
            }
        }))
    }

    fn is_assumed_size(&mut self, descriptor: Value) -> Lowered<Value> {
        let (b, rank) = (self.b, self.described_rank(descriptor));
        let open_ended = |this: &mut Self| {
            let last = this.described_dim(descriptor, this.b.sub(rank, this.b.i64(1)));
            Ok(this.b.compare(IntTest::Lt, last.extent, this.b.i64(0)))
        };
        self.value_if(b.is_not_zero(rank), open_ended, b.bool(false))
    }

    /// The selector as the arm with this guard sees it.
    fn guarded(
        &mut self,
        guard: Guard,
        object: &Place,
        selector: ExprId,
        name: &Variable,
    ) -> Lowered<Binding> {
        let descriptor = object.descriptor.unwrap_or(object.address);
        let any_rank = self.program[selector].rank == ASSUMED_RANK;
        let object = Place { descriptor: object.descriptor.filter(|_| any_rank), ..object.clone() };
        Ok(Binding::Data(match guard {
            Guard::Default => object,
            Guard::Class(id) => Place { ty: Type::Class(id), ..object },
            Guard::Type(ty @ Type::Character(..)) => {
                Place { ty: ty.without_length(), dynamic_type: None, ..object }
            }
            Guard::Type(ty) => Place { ty, size: self.size_of(ty), dynamic_type: None, ..object },
            Guard::AssumedSize => object.with_extents(self.b, &[self.b.i64(-1)]),
            Guard::Rank(_) if name.is_descriptor() => return Ok(Binding::Descriptor(descriptor)),
            Guard::Rank(rank) => {
                let mut dims: Vec<_> =
                    (0..rank).map(|index| self.described_dim(descriptor, self.b.i64(index.into()))).collect();
                if self.holding_entity(selector).is_none() {
                    dims.iter_mut().for_each(|dim| dim.lower = self.b.i64(1));
                }
                Place { dims, descriptor: None, contiguous: rank == 0, ..object }
            }
        }))
    }

    fn stop(&mut self, error: bool, code: Option<ExprId>, quiet: Option<ExprId>) -> Lowered<()> {
        let plain = !error && code.is_none();
        let quiet = quiet.map_or(Ok(self.b.bool(plain)), |quiet| self.condition(quiet))?;
        let flags = [self.b.bool(error), quiet].map(|flag| self.c_bool(flag));
        match code {
            Some(text) if matches!(self.program[text].ty, Type::Character(..)) => {
                let text = self.place(text)?;
                self.run("_FortranAStopStatementText", &[text.address, text.size, flags[0], flags[1]]);
            }
            // A kernel's record of an empty text would look like a code of 0.
            None if error && !self.frame.on_device => {
                self.run("_FortranAStopStatementText", &[self.b.null(), self.b.i64(0), flags[0], flags[1]]);
            }
            _ => {
                let code = self.index_or(code, self.b.i64(error.into()))?;
                self.run(
                    "_FortranAStopStatement",
                    &[self.b.convert(code, IrType::i32()), flags[0], flags[1]],
                );
            }
        }
        Ok(())
    }

    /// C++ relies on the caller to have widened a `bool`.
    pub(super) fn c_bool(&self, flag: Value) -> Value {
        self.b.convert(flag, IrType::i32())
    }
}

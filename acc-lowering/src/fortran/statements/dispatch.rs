//! The dispatcher of statements, and the constructs that choose.

use crate::fortran::arrays::array::{copied, place};
use crate::fortran::arrays::assign::assignment;
use crate::fortran::arrays::forall::forall;
use crate::fortran::arrays::huge_pages::announce_sweeps;
use crate::fortran::arrays::masked::where_construct;
use crate::fortran::calls::argument::holding_entity;
use crate::fortran::calls::call::call_statement;
use crate::fortran::calls::gfortran::mirror::share_changes;
use crate::fortran::intrinsics::subroutine::intrinsic_subroutine;
use crate::fortran::io::statement::io_statement;
use crate::fortran::statements::allocate::{allocate_statement, deallocate_statement, with_status};
use crate::fortran::statements::jump::{Jump, first_arm, jump, place_label};
use crate::fortran::statements::loops::{do_concurrent, do_loop, while_loop};
use crate::fortran::statements::pointer::pointer_assignment;
use crate::fortran::values::derived::{current_type, extends, type_record};
use crate::fortran::values::descriptor::{described_dim, described_rank};
use crate::fortran::*;

impl<'a> Lowering<'a> {
    pub fn statement(&mut self, statement: &'a Stmt) -> Lowered<()> {
        self.locate(statement.span);
        announce_sweeps(self, statement)?;
        self.scoped(|this| dispatch(this, statement))?;
        let mut objects = Vec::new();
        if let StmtKind::Assign { .. }
        | StmtKind::PointerAssign { .. }
        | StmtKind::Allocate(_)
        | StmtKind::Deallocate { .. }
        | StmtKind::Intrinsic(..) = statement.kind
        {
            statement.kind.for_each_expr(&mut |it| objects.push(it));
        }
        share_changes(self, objects)
    }
}

fn dispatch<'a>(this: &mut Lowering<'a>, statement: &'a Stmt) -> Lowered<()> {
    match &statement.kind {
        &StmtKind::Assign { target, value } => assignment(this, target, value),
        StmtKind::PointerAssign { pointer, target, bounds } => {
            pointer_assignment(this, *pointer, *target, bounds)
        }
        StmtKind::Call(call) => call_statement(this, call),
        StmtKind::Intrinsic(intrinsic, arguments) => intrinsic_subroutine(this, *intrinsic, arguments),
        StmtKind::If { branches, otherwise } => first_arm(
            this,
            statement,
            branches.len() + 1,
            &mut |this, index| branches.get(index).map(|branch| this.condition(branch.condition)).transpose(),
            &mut |this, index| this.statements(branches.get(index).map_or(otherwise, |branch| &branch.body)),
        ),
        StmtKind::SelectCase { selector, cases, default } => {
            select_case(this, statement, *selector, cases, default)
        }
        StmtKind::Do(counted) => do_loop(this, statement, counted),
        StmtKind::While { id, condition, body } => while_loop(this, statement, *id, *condition, body),
        StmtKind::DoConcurrent(concurrent) => do_concurrent(this, concurrent),
        &StmtKind::Exit(id) => jump(this, Jump::Exit(id)),
        &StmtKind::Cycle(id) => jump(this, Jump::Cycle(id)),
        &StmtKind::GoTo(label) => jump(this, Jump::Label(label)),
        StmtKind::Return => jump(this, Jump::Return),
        &StmtKind::Label(label) => {
            place_label(this, label);
            Ok(())
        }
        &StmtKind::Stop { error, code, quiet } => stop(this, error, code, quiet),
        StmtKind::Block(scope) => this.block_construct(scope),
        StmtKind::Associate { names, body } => {
            let mut bindings = Vec::new();
            for &(name, selector) in names {
                let mut place = place(this, selector)?;
                if this.program.constant(selector).is_some() && place.ty.derived().is_some() {
                    // A bound procedure may write to its object, and constants are read-only.
                    place = copied(this, &Array::stored(place))?;
                }
                bindings.push((name, Binding::Data(Place { descriptor: None, ..place })));
                this.frame.selectors.insert(name, selector);
            }
            this.with_names(bindings, |this| this.statements(body))
        }
        StmtKind::Select { selector, arms } => select_guarded(this, statement, *selector, arms),
        StmtKind::Where { branches, otherwise } => where_construct(this, branches, otherwise, None),
        StmtKind::Forall { header, body } => forall(this, header, body),
        StmtKind::Allocate(allocate) => {
            with_status(this, allocate.status, |this| allocate_statement(this, allocate))
        }
        StmtKind::Deallocate { objects, status } => {
            with_status(this, *status, |this| deallocate_statement(this, objects, *status))
        }
        StmtKind::Io(io) => io_statement(this, io),
        StmtKind::Omp(construct) => this.directives.openmp(this, construct),
        StmtKind::Acc(construct) => this.directives.construct(this, construct),
    }
}

fn select_case<'a>(
    this: &mut Lowering<'a>,
    statement: &Stmt,
    selector: ExprId,
    cases: &'a [Case],
    default: &'a [Stmt],
) -> Lowered<()> {
    let ty = this.program[selector].ty;
    let mut chosen = this.evaluate(selector)?;
    if is_value_type(ty) {
        chosen = Datum::Value(this.value_of(&chosen));
    }
    let holds = |this: &mut Lowering<'a>, comparison, bound: &Option<Constant>| {
        let Some(bound) = bound else { return Ok(this.b.bool(true)) };
        let bound = this.constant(bound, ty)?;
        this.compare(comparison, ty, &chosen, &bound)
    };
    let matches = |this: &mut Lowering<'a>, case: &Case| {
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
    first_arm(
        this,
        statement,
        cases.len() + 1,
        &mut |this, index| cases.get(index).map(|case| matches(this, case)).transpose(),
        &mut |this, index| this.statements(cases.get(index).map_or(default, |case| &case.body)),
    )
}

fn select_guarded<'a>(
    this: &mut Lowering<'a>,
    statement: &Stmt,
    selector: ExprId,
    arms: &'a [Arm],
) -> Lowered<()> {
    let object = place(this, selector)?;
    let mut test = |this: &mut Lowering<'a>, index: usize| guard_holds(this, arms[index].guard, &object);
    first_arm(this, statement, arms.len(), &mut test, &mut |this, index| {
        let Arm { guard, name, body } = &arms[index];
        let binding = guarded(this, *guard, &object, selector, &this.program[*name])?;
        this.frame.selectors.insert(*name, selector);
        this.with_names(vec![(*name, binding)], |this| this.statements(body))
    })
}

fn guard_holds(this: &mut Lowering, guard: Guard, object: &Place) -> Lowered<Option<Value>> {
    let descriptor = object.descriptor.unwrap_or(object.address);
    Ok(Some(match guard {
        Guard::Default => return Ok(None),
        Guard::Type(ty) => {
            let (actual, wanted) = (current_type(this, object)?, type_record(this, ty)?);
            this.b.compare(IntTest::Eq, actual, wanted)
        }
        Guard::Class(id) => {
            let (actual, wanted) = (current_type(this, object)?, type_record(this, Type::Derived(id))?);
            extends(this, actual, object.ty, wanted)?
        }
        Guard::AssumedSize => is_assumed_size(this, descriptor)?,
        Guard::Rank(rank) => {
            let b = this.b;
            let sized = b.or(b.is_zero(object.address), b.not(is_assumed_size(this, descriptor)?));
            b.and(sized, b.compare(IntTest::Eq, described_rank(this.b, descriptor), b.i64(rank.into())))
        }
    }))
}

fn is_assumed_size(this: &mut Lowering, descriptor: Value) -> Lowered<Value> {
    let (b, rank) = (this.b, described_rank(this.b, descriptor));
    let open_ended = |this: &mut Lowering| {
        let last = described_dim(this.b, descriptor, this.b.sub(rank, this.b.i64(1)));
        Ok(this.b.compare(IntTest::Lt, last.extent, this.b.i64(0)))
    };
    this.value_if(b.is_not_zero(rank), open_ended, b.bool(false))
}

/// The selector as the arm with this guard sees it.
fn guarded(
    this: &mut Lowering,
    guard: Guard,
    object: &Place,
    selector: ExprId,
    name: &Variable,
) -> Lowered<Binding> {
    let descriptor = object.descriptor.unwrap_or(object.address);
    let any_rank = this.program[selector].rank == ASSUMED_RANK;
    let object = Place { descriptor: object.descriptor.filter(|_| any_rank), ..object.clone() };
    Ok(Binding::Data(match guard {
        Guard::Default => object,
        Guard::Class(id) => Place { ty: Type::Class(id), ..object },
        Guard::Type(ty @ Type::Character(..)) => {
            Place { ty: ty.without_length(), dynamic_type: None, ..object }
        }
        Guard::Type(ty) => Place { ty, size: this.size_of(ty), dynamic_type: None, ..object },
        Guard::AssumedSize => object.with_extents(this.b, &[this.b.i64(-1)]),
        Guard::Rank(_) if name.is_descriptor() => return Ok(Binding::Descriptor(descriptor)),
        Guard::Rank(rank) => {
            let mut dims: Vec<_> =
                (0..rank).map(|index| described_dim(this.b, descriptor, this.b.i64(index.into()))).collect();
            if holding_entity(this, selector).is_none() {
                dims.iter_mut().for_each(|dim| dim.lower = this.b.i64(1));
            }
            Place { dims, descriptor: None, contiguous: rank == 0, ..object }
        }
    }))
}

fn stop(this: &mut Lowering, error: bool, code: Option<ExprId>, quiet: Option<ExprId>) -> Lowered<()> {
    let plain = !error && code.is_none();
    let quiet = quiet.map_or(Ok(this.b.bool(plain)), |quiet| this.condition(quiet))?;
    let flags = [this.b.bool(error), quiet].map(|flag| c_bool(this.b, flag));
    match code {
        Some(text) if matches!(this.program[text].ty, Type::Character(..)) => {
            let text = place(this, text)?;
            this.run("_FortranAStopStatementText", &[text.address, text.size, flags[0], flags[1]]);
        }
        // A kernel's record of an empty text would look like a code of 0.
        None if error && !this.frame.on_device => {
            this.run("_FortranAStopStatementText", &[this.b.null(), this.b.i64(0), flags[0], flags[1]]);
        }
        _ => {
            let code = this.index_or(code, this.b.i64(error.into()))?;
            this.run("_FortranAStopStatement", &[this.b.convert(code, IrType::i32()), flags[0], flags[1]]);
        }
    }
    Ok(())
}

/// C++ relies on the caller to have widened a `bool`.
pub fn c_bool(b: Builder, flag: Value) -> Value {
    b.convert(flag, IrType::i32())
}

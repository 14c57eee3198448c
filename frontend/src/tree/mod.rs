//! The typed tree: one source file, checked, with every name resolved and every conversion explicit.
//!
//! One exception to the last rule: a value used as a subscript, bound, length, unit, status or
//! `dim` keeps whatever integer kind it was written with, and a condition or mask its logical kind.

pub mod acc;
pub mod complex;
mod effects;
mod entity;
mod expr;
mod extent;
mod intrinsic;
mod io;
mod kinds;
mod layout;
mod names;
pub mod omp;
mod queries;
mod spelling;
mod stmt;
mod types;
mod value;
mod walk;

use std::collections::{HashMap, HashSet};
use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};

pub use effects::*;
pub use entity::*;
pub use expr::*;
pub use extent::*;
pub use intrinsic::*;
pub use io::*;
pub use kinds::*;
pub use layout::*;
pub use names::*;
pub use stmt::*;
pub use types::*;
pub use value::*;
pub use walk::*;

/// What one source file defines, and what it imports from modules.
#[derive(Debug, Default)]
pub struct Program {
    pub variables: PrimaryMap<VarId, Variable>,
    pub procedures: PrimaryMap<ProcId, Procedure>,
    pub types: PrimaryMap<TypeId, DerivedType>,
    pub blocks: PrimaryMap<BlockId, StorageBlock>,
    /// Immutable once made, and possibly shared between parents. Some belong to no statement.
    pub exprs: PrimaryMap<ExprId, Expr>,
    /// The main program, if this file has it.
    pub main: Option<ProcId>,
    /// The `declare` directives of this file and of the modules that it uses.
    pub declares: Vec<acc::Declared>,
    pub names: Names,
    /// The specifics that must be told apart: those of each generic that this file adds to, and those that one call fits.
    pub(crate) generics: Vec<Generic>,
    /// The procedures of this file that device code may call, with or without a `routine`.
    pub(crate) called_on_device: HashSet<ProcId>,
    /// Those of them that it may reach through a binding, a pointer or a dummy procedure.
    pub chosen_on_device: HashSet<ProcId>,
    /// The procedures that this file defines, by link name: an external one may be called through any interface.
    pub(crate) definitions: HashMap<String, ProcId>,
}

macro_rules! arenas {
    ($($handle:ident $prefix:literal => $field:ident: $item:ty,)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $handle(u32);
        entity_impl!($handle, $prefix);

        impl Index<$handle> for Program {
            type Output = $item;
            fn index(&self, id: $handle) -> &$item {
                &self.$field[id]
            }
        }

        impl IndexMut<$handle> for Program {
            fn index_mut(&mut self, id: $handle) -> &mut $item {
                &mut self.$field[id]
            }
        }
    )*};
}

arenas! {
    VarId "var" => variables: Variable,
    ProcId "proc" => procedures: Procedure,
    TypeId "type" => types: DerivedType,
    BlockId "block" => blocks: StorageBlock,
    ExprId "expr" => exprs: Expr,
}

impl Program {
    pub fn add_expr(&mut self, kind: ExprKind, ty: Type, rank: u8, span: crate::source::Span) -> ExprId {
        self.exprs.push(Expr { kind, ty, rank, span })
    }

    /// The value of an expression that folded.
    pub fn constant(&self, expr: ExprId) -> Option<&Value> {
        match &self[expr].kind {
            ExprKind::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The value of a scalar integer expression that folded.
    pub fn integer(&self, expr: ExprId) -> Option<i64> {
        match self.constant(expr)? {
            Value::Integer(value) => i64::try_from(*value).ok(),
            _ => None,
        }
    }

    pub fn designator(&self, expr: ExprId) -> Option<&Designator> {
        match &self[expr].kind {
            ExprKind::Designator(designator) => Some(designator),
            _ => None,
        }
    }

    /// The variable that an expression names, with no subscript or component.
    pub fn whole_variable(&self, expr: ExprId) -> Option<VarId> {
        self.designator(expr).filter(|it| it.steps.is_empty()).map(|it| it.base)
    }

    /// How often a loop runs, if its bounds are constants or lie a constant apart, as in `do j = i - 1, i + 1`.
    pub fn fixed_trips(&self, control: &LoopControl) -> Option<i64> {
        let split = |expr: ExprId| {
            let (base, offset) = match self[expr].kind {
                _ if self.integer(expr).is_some() => return Some((None, self.integer(expr)?)),
                ExprKind::Binary(BinaryOp::Add, base, offset) => (base, self.integer(offset)?),
                ExprKind::Binary(BinaryOp::Subtract, base, offset) => {
                    (base, self.integer(offset)?.checked_neg()?)
                }
                _ => (expr, 0),
            };
            Some((Some(self.whole_variable(base).filter(|&it| !self[it].volatile)?), offset))
        };
        let ((first, start), (last, end), step) =
            (split(control.start)?, split(control.end)?, self.integer(control.step)?);
        let trips = end.checked_sub(start)?.checked_add(step)?.checked_div(step)?;
        (first == last).then_some(trips.max(0))
    }

    /// The declaration of the variable or component that a designator ends with, if no subscript follows it.
    pub fn whole_entity(&self, designator: &Designator) -> Option<&Entity> {
        match designator.steps.last() {
            None => Some(&self[designator.base].entity),
            Some(&Step::Component { of, index }) => Some(&self[of].components[index].entity),
            Some(_) => None,
        }
    }

    /// The lower bound and extent of each dimension, if all are constants. Empty for a scalar.
    pub fn constant_bounds(&self, shape: &Shape) -> Option<Vec<(i64, i64)>> {
        match shape {
            Shape::Scalar => Some(Vec::new()),
            Shape::Explicit(dimensions) => dimensions
                .iter()
                .map(|bounds| {
                    let (lower, upper) = (self.integer(bounds.lower)?, self.integer(bounds.upper)?);
                    Some((lower, upper.saturating_sub(lower).saturating_add(1).max(0)))
                })
                .collect(),
            _ => None,
        }
    }

    /// The number of elements, if it is a constant. 1 for a scalar.
    pub fn constant_size(&self, shape: &Shape) -> Option<u64> {
        self.constant_bounds(shape)?
            .iter()
            .try_fold(1u64, |size, &(_, extent)| size.checked_mul(extent as u64))
    }

    /// Whether `ty` is `ancestor` or an extension of it.
    pub fn extends(&self, ty: TypeId, ancestor: TypeId) -> bool {
        std::iter::successors(Some(ty), |&it| self[it].parent).any(|it| it == ancestor)
    }

    /// The intrinsic type of which `ty` is made throughout, if there is one.
    pub fn uniform_type(&self, ty: Type) -> Option<Type> {
        let Type::Derived(id) = ty else { return Some(ty) };
        let mut parts =
            self[id].components.iter().map(|it| self.uniform_type(it.ty).filter(|_| !it.is_descriptor()));
        let first = parts.next()??;
        parts.all(|it| it == Some(first)).then_some(first)
    }

    pub fn runs_on_device(&self, procedure: ProcId) -> bool {
        self[procedure].routine.is_some() || self.called_on_device.contains(&procedure)
    }

    /// The definition that a call leads to, if this file has it.
    pub fn definition(&self, call: &Call) -> Option<ProcId> {
        let Callee::Direct(callee) = call.callee else { return None };
        self.definitions.get(&self[callee].link_name).copied()
    }

    /// Whether a designator names no component.
    pub fn is_plain(&self, expr: ExprId) -> bool {
        let component = |step: &Step| matches!(step, Step::Component { .. });
        self.designator(expr).is_some_and(|designator| !designator.steps.iter().any(component))
    }

    /// The interface that a call goes through.
    pub fn interface(&self, call: &Call) -> &Procedure {
        &self[call.callee.interface()]
    }

    /// Whether an inner loop's bound can be read even if the loops around it never run.
    pub fn is_always_there(&self, bound: ExprId) -> bool {
        let mut is_there = true;
        match &self[bound].kind {
            ExprKind::Intrinsic(Intrinsic::Size | Intrinsic::Lbound | Intrinsic::Ubound, arguments)
                if arguments[0].is_some_and(|it| self.whole_variable(it).is_some()) =>
            {
                return true;
            }
            ExprKind::Designator(Designator { base, steps }) => {
                let is_inside = |step: &Step| matches!(*step, Step::Component { of, index } if !self[of].components[index].entity.is_descriptor());
                // A pointer component that the region maps has become an associate name.
                let base = &self[*base];
                is_there = !base.pointer
                    && !base.allocatable
                    && base.storage != Storage::Associate
                    && steps.iter().all(is_inside);
            }
            _ => {}
        }
        self[bound].kind.for_each_child(&mut |child| is_there &= self.is_always_there(child));
        is_there
    }
}

//! Designators that are still being read, and what they become.

use std::rc::Rc;

use super::builder::Builder;
use super::checked::Checked;
use super::context::symbol::NamedConstant;
use super::fold::Folder;
use crate::diagnostic::Code;
use crate::source::Span;
use crate::tree::{Designator, Entity, ExprId, ExprKind, Shape, Step, Storage, Type, Value, VarId, Variable};

/// A designator that is still being read.
#[derive(Clone)]
pub struct Path {
    pub base: Base,
    pub steps: Vec<Step>,
    pub ty: Type,
    /// The rank of the parts that are finished.
    pub rank: u8,
    /// The rank of the last part, if subscripts may still follow it.
    pub open_rank: u8,
}

#[derive(Clone)]
pub enum Base {
    Variable(VarId),
    Constant(Rc<NamedConstant>),
}

#[derive(Clone)]
pub enum Reference {
    Path(Path),
    Value(ExprId),
}

/// Opens a finished expression for more steps.
pub fn reopen(tree: &mut Builder, reference: Reference) -> Checked<Path> {
    let id = match reference {
        Reference::Path(path) => return Ok(path),
        Reference::Value(id) => id,
    };
    let (ty, rank, span) = (tree.ty(id), tree.rank(id), tree.span(id));
    let (base, steps) = match &tree[id].kind {
        ExprKind::Designator(designator) => (Base::Variable(designator.base), designator.steps.clone()),
        ExprKind::Constant(value) if rank == 0 => (
            Base::Constant(NamedConstant::new(
                Entity::new("constant", span, ty, Shape::Scalar),
                value.clone(),
            )),
            Vec::new(),
        ),
        _ => {
            return tree.fail(
                Code::Syntax,
                span,
                "only a variable or a constant can have subscripts or components",
            );
        }
    };
    Ok(Path { base, steps, ty, rank, open_rank: 0 })
}

pub fn finish_reference(tree: &mut Builder, reference: Reference, span: Span) -> ExprId {
    let Path { base, steps, ty, rank, open_rank } = match reference {
        Reference::Path(path) => path,
        Reference::Value(id) => return id,
    };
    let base = match base {
        Base::Variable(id) => id,
        Base::Constant(constant) => {
            let shape = match steps.last() {
                None => &constant.entity.shape,
                Some(&Step::Component { of, index }) => &tree[of].components[index].shape,
                Some(_) => &Shape::Scalar,
            };
            let bounds = tree.constant_bounds(shape).unwrap_or_default();
            let value = match steps[..] {
                // A constant expression would lose these lower bounds.
                _ if bounds.iter().any(|&(lower, _)| lower != 1) => None,
                [] => Some(constant.value.clone()).filter(|value| *value != Value::Undefined),
                _ => Folder::new(&tree.program, usize::MAX).part(&constant.entity, &constant.value, &steps),
            };
            match value {
                Some(value) => return tree.make_constant(value, ty, span),
                None => constant_in_memory(tree, &constant),
            }
        }
    };
    tree.make(ExprKind::Designator(Designator { base, steps }), ty, rank.max(open_rank), span)
}

/// A designator or scalar constant with one more step, which leaves it this type and rank.
pub fn with_step(tree: &mut Builder, object: ExprId, step: Step, ty: Type, rank: u8) -> Checked<ExprId> {
    let mut path = reopen(tree, Reference::Value(object))?;
    path.steps.push(step);
    Ok(finish_reference(tree, Reference::Path(Path { ty, rank, ..path }), tree.span(object)))
}

fn constant_in_memory(tree: &mut Builder, constant: &NamedConstant) -> VarId {
    *constant.variable.get_or_init(|| {
        let link_name = format!("_AK{}K{}", constant.entity.name, tree.next_number());
        let variable = Variable::new(constant.entity.clone(), Storage::Constant { link_name }, None);
        tree.variables.push(Variable { initial: Some(constant.value.clone()), ..variable })
    })
}

//! The items of input and output statements, with derived types spelt out as their components.

use super::{Checked, Sema};
use crate::diagnostic::Code;
use crate::syntax::ast;
use crate::tree::{Designator, ExprId, ExprKind, Intrinsic, Item, LoopControl, Step, Subscript, Type, VarId};

/// Values that get a name around the statement, so that their parts can be designated.
type Names<'n> = Option<&'n mut Vec<(VarId, ExprId)>>;

impl Sema<'_> {
    pub(super) fn io_items(
        &mut self,
        written: &[ast::Expr],
        input: bool,
        mut names: Names,
    ) -> Checked<Vec<Item>> {
        let items = self.each(written, |sema, item| {
            if let ast::ExprKind::ImpliedDo { items, control } = &item.kind {
                let (control, items) = (sema.counted(control), sema.io_items(items, input, None));
                return Ok(vec![Item::ImpliedDo { control: control?, items: items? }]);
            }
            let value = sema.value(item)?;
            if input {
                sema.require_definable(value, false)?;
            }
            sema.spell_out(value, names.as_deref_mut())
        })?;
        Ok(items.concat())
    }

    fn spell_out(&mut self, value: ExprId, names: Names) -> Checked<Vec<Item>> {
        let span = self.span(value);
        let of = match self.ty(value) {
            Type::Derived(id)
                if self.program[id].components.iter().all(|it| !it.allocatable && !it.pointer) =>
            {
                id
            }
            Type::Derived(_) => {
                return self.fail(
                    Code::TypeMismatch,
                    span,
                    "this has allocatable or pointer components, so it cannot be read or written whole",
                );
            }
            ty if ty.is_polymorphic() => {
                return self.fail(
                    Code::TypeMismatch,
                    span,
                    "something polymorphic cannot be read or written whole",
                );
            }
            _ => return Ok(vec![Item::Value(value)]),
        };
        let designator = self.program.designator(value).cloned();
        if self.rank(value) == 0 && (designator.is_some() || self.program.constant(value).is_some()) {
            let parts = self.each(
                self.program[of].components.clone().iter().enumerate(),
                |sema, (index, component)| {
                    let part =
                        sema.with_step(value, Step::Component { of, index }, component.ty, component.rank())?;
                    sema.spell_out(part, None)
                },
            )?;
            return Ok(parts.concat());
        }
        if let Some(items) =
            designator.map(|designator| self.each_element(value, designator)).transpose()?.flatten()
        {
            return Ok(items);
        }
        let Some(names) = names else {
            return self.refuse(
                span,
                "an expression of derived type inside an implied do of an input or output list",
            );
        };
        let name = self.hidden_name(value);
        names.push((name, value));
        let named = self.variable_expr(name, span);
        self.spell_out(named, None)
    }

    /// Implied dos over a whole array, or over a section without vector subscripts.
    fn each_element(&mut self, array: ExprId, mut designator: Designator) -> Checked<Option<Vec<Item>>> {
        let (ty, span) = (self.ty(array), self.span(array));
        let all = Subscript::Range { lower: None, upper: None, stride: None };
        let subscripts = match designator.steps.pop_if(|step| matches!(step, Step::Section(_))) {
            Some(Step::Section(subscripts)) => subscripts,
            _ if self.whole_entity(array).is_some_and(|entity| entity.rank() > 0) => {
                vec![all; self.rank(array).into()]
            }
            _ => return Ok(None),
        };
        let whole = self.make(ExprKind::Designator(designator), ty, subscripts.len() as u8, span);
        let (mut controls, mut indices) = (Vec::new(), Vec::new());
        for (dimension, subscript) in (1..).zip(subscripts) {
            indices.push(match subscript {
                Subscript::Index(index) => index,
                Subscript::Vector(_) => return Ok(None),
                Subscript::Range { lower, upper, stride } => {
                    let (dimension, one) =
                        (self.integer_constant(dimension, span), self.integer_constant(1, span));
                    let parts = self.each(
                        [
                            (lower, Intrinsic::Lbound),
                            (upper, Intrinsic::Ubound),
                            (stride.or(Some(one)), Intrinsic::Size),
                        ],
                        |sema, (given, inquiry)| {
                            let part = given.map_or_else(
                                || sema.apply_intrinsic(inquiry, &[whole, dimension], span),
                                Ok,
                            )?;
                            sema.convert(part, Type::Integer(8))
                        },
                    )?;
                    let variable = self
                        .index_variable(&ast::Name { text: "index".into(), span }, Some(Type::Integer(8)))?;
                    controls.push(LoopControl { variable, start: parts[0], end: parts[1], step: parts[2] });
                    self.variable_expr(variable, span)
                }
            });
        }
        let element = self.with_step(whole, Step::Element(indices), ty, 0)?;
        let items = self.spell_out(element, None)?;
        Ok(Some(controls.into_iter().fold(items, |items, control| vec![Item::ImpliedDo { control, items }])))
    }
}

//! The items of input and output statements, with derived types spelt out as their components.

use super::{Checked, Sema};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{
    DefinedTransfer, Designator, ExprId, ExprKind, Format, Intrinsic, Io, IoAction, Item, LoopControl,
    ProcId, Step, Subscript, Type, TypeId, VarId,
};

/// Values that get a name around the statement, so that their parts can be designated.
type Names<'n> = Option<&'n mut Vec<(VarId, ExprId)>>;

impl Sema<'_> {
    pub(super) fn io_items(
        &mut self,
        written: &[ast::Expr],
        io: &mut Io,
        mut names: Names,
    ) -> Checked<Vec<Item>> {
        let items = self.each(written, |sema, item| {
            if let ast::ExprKind::ImpliedDo { items, control } = &item.kind {
                let (control, items) = (sema.counted(control), sema.io_items(items, io, None));
                return Ok(vec![Item::ImpliedDo { control: control?, items: items? }]);
            }
            let value = sema.value(item)?;
            if io.action == IoAction::Read {
                sema.require_definable(value, false)?;
            }
            sema.spell_out(value, io, names.as_deref_mut())
        })?;
        Ok(items.concat())
    }

    /// Whether the program has its own subroutine for this transfer of this type, which `io` then notes.
    fn has_defined_transfer(&mut self, ty: Type, io: &mut Io, span: Span) -> Checked<bool> {
        let Some(id) = ty.derived() else { return Ok(false) };
        let verb = if io.action == IoAction::Read { "read" } else { "write" };
        let (form, count) =
            if matches!(io.format, Format::Unformatted) { ("unformatted", 4) } else { ("formatted", 6) };
        let generic = format!("{verb}({form})");
        let mut candidates = Vec::new();
        for specific in self.find_generic(&generic).concat() {
            let procedure = self.within(specific.scope, |sema| sema.interface_named(specific.name))?;
            candidates.push((procedure, DefinedTransfer::Procedure(procedure)));
        }
        for (slot, _) in self.bindings_named(id, &generic).0 {
            candidates.push((self.program[id].bindings[slot].procedure, DefinedTransfer::Binding(slot)));
        }
        let takes = |procedure: ProcId| {
            self.program[procedure].dummies.first().is_some_and(|&it| self.accepts(self.program[it].ty, ty))
        };
        let Some((procedure, transfer)) = candidates.into_iter().find(|&(procedure, _)| takes(procedure))
        else {
            return Ok(false);
        };
        if self.program[procedure].dummies.len() != count {
            let message = format!(
                "`{}` must take {count} arguments to serve as `{generic}`",
                self.program[procedure].name
            );
            return self.fail(Code::Argument, span, message);
        }
        self.note_address_taken(procedure);
        io.defined.push((id, transfer));
        Ok(true)
    }

    /// The derived type whose components are transferred one by one, if that is how `ty` is transferred.
    fn transferred_in_parts(&mut self, ty: Type, io: &mut Io, span: Span) -> Checked<Option<TypeId>> {
        let fault = match ty {
            _ if self.has_defined_transfer(ty, io, span)? => return Ok(None),
            Type::Derived(id)
                if self.program[id].components.iter().all(|it| !it.allocatable && !it.pointer) =>
            {
                return Ok(Some(id));
            }
            Type::Derived(_) => {
                "this has allocatable or pointer components, so it cannot be read or written whole"
            }
            _ if ty.is_polymorphic() => "something polymorphic cannot be read or written whole",
            _ => return Ok(None),
        };
        self.fail(Code::TypeMismatch, span, fault)
    }

    pub(super) fn check_namelist_type(&mut self, ty: Type, io: &mut Io, span: Span) -> Checked<()> {
        let Some(id) = self.transferred_in_parts(ty, io, span)? else { return Ok(()) };
        let types: Vec<_> = self.program[id].components.iter().map(|it| it.ty).collect();
        types.into_iter().try_for_each(|ty| self.check_namelist_type(ty, io, span))
    }

    fn spell_out(&mut self, value: ExprId, io: &mut Io, names: Names) -> Checked<Vec<Item>> {
        let span = self.span(value);
        let Some(of) = self.transferred_in_parts(self.ty(value), io, span)? else {
            return Ok(vec![Item::Value(value)]);
        };
        let designator = self.program.designator(value).cloned();
        if self.rank(value) == 0 && (designator.is_some() || self.program.constant(value).is_some()) {
            let parts = self.each(
                self.program[of].components.clone().iter().enumerate(),
                |sema, (index, component)| {
                    let part =
                        sema.with_step(value, Step::Component { of, index }, component.ty, component.rank())?;
                    sema.spell_out(part, io, None)
                },
            )?;
            return Ok(parts.concat());
        }
        if let Some(items) =
            designator.map(|designator| self.each_element(value, designator, io)).transpose()?.flatten()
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
        self.spell_out(named, io, None)
    }

    /// Implied dos over a whole array, or over a section without vector subscripts.
    fn each_element(
        &mut self,
        array: ExprId,
        mut designator: Designator,
        io: &mut Io,
    ) -> Checked<Option<Vec<Item>>> {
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
        let items = self.spell_out(element, io, None)?;
        Ok(Some(controls.into_iter().fold(items, |items, control| vec![Item::ImpliedDo { control, items }])))
    }
}

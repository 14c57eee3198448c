//! Specific intrinsics as actual arguments, as interfaces and as the targets of pointers.

use super::unit::blank_procedure;
use super::{Checked, Sema};
use crate::source::Span;
use crate::tree::{
    Intent, Intrinsic, IntrinsicClass, Length, Linkage, ProcId, Procedure, Scope, Stmt, StmtKind, Storage,
    Type,
};

impl Sema<'_> {
    /// A function that calls the intrinsic. It is one for the whole file, since pointers are compared with it.
    pub(super) fn intrinsic_procedure(&mut self, name: &str, span: Span) -> Checked<ProcId> {
        if let Some(&known) = self.intrinsic_procedures.get(name) {
            return Ok(known);
        }
        let Some((intrinsic, ty)) = self.specific_intrinsic(name) else {
            return self.refuse(span, format!("passing the intrinsic `{name}` as a procedure"));
        };
        let blank = blank_procedure(name, format!("_AI{name}I{}", self.next_number()), span);
        let id = self.program.procedures.push(Procedure { linkage: Linkage::Private, pure: true, ..blank });
        let required = intrinsic.parameters().filter(|it| !it.optional);
        let mut variables: Vec<_> =
            required.map(|it| self.scalar_of(id, it.keyword, ty, Storage::Dummy)).collect();
        variables.iter().for_each(|&dummy| self.program[dummy].intent = Some(Intent::In));
        let values: Vec<_> = variables.iter().map(|&dummy| self.variable_expr(dummy, span)).collect();
        let value = self.apply_intrinsic(intrinsic, &values, span)?;
        let result = self.scalar_of(id, "result", self.ty(value), Storage::Result);
        let statements =
            vec![Stmt { kind: StmtKind::Assign { target: self.variable_expr(result, span), value }, span }];
        (self.program[id].dummies, self.program[id].result) = (variables.clone(), Some(result));
        variables.push(result);
        self.program[id].body = Some(Scope { variables, statements });
        self.intrinsic_procedures.insert(name.into(), id);
        Ok(id)
    }

    /// The generic that a specific name stands for, and the type of its arguments.
    fn specific_intrinsic(&self, name: &str) -> Option<(Intrinsic, Type)> {
        let intrinsic = super::intrinsic::by_name(name)?;
        let is_numeric = intrinsic.class() == IntrinsicClass::Elemental
            && !matches!(intrinsic, Intrinsic::Max | Intrinsic::Min)
            && intrinsic.parameters().all(|parameter| parameter.types != "C");
        let ty = match name {
            "index" | "len" => Type::Character(1, Length::Assumed),
            "dprod" | "dim" => self.default_real(),
            _ if !is_numeric => return None,
            "iabs" | "idim" | "isign" | "mod" => self.default_integer(),
            "dimag" | "dconjg" => Type::Complex(self.here().kinds.double()),
            _ if name.starts_with("cd") || name.starts_with('z') => Type::Complex(self.here().kinds.double()),
            "aimag" | "conjg" | "cabs" | "ccos" | "cexp" | "clog" | "csin" | "csqrt" => {
                Type::Complex(self.here().kinds.real)
            }
            _ if name == "idnint" || name.starts_with('d') => Type::Real(self.here().kinds.double()),
            _ => self.default_real(),
        };
        Some((intrinsic, ty))
    }
}

//! The pointers and allocatables of gfortran's modules.
//!
//! accc's code uses a descriptor of its own for each, the *mirror*, beside which lies a copy of how that was last seen.
//! The two sides are brought into step before each reference, and after whatever may have changed the mirror.

use super::descriptor::{export_holder, holder_bytes, import_holder};
use super::signature::{Form, Passed};
use crate::fortran::values::descriptor::empty_descriptor;
use crate::fortran::values::global::{declared_global, merged_global};
use crate::fortran::*;

/// The address of the mirror, which is up to date.
pub fn mirror_address(this: &mut Lowering, variable: &Variable, name: &str, theirs: &str) -> Lowered<Value> {
    if this.frame.on_device {
        return this.unsupported(format_args!(
            "`{}` in a device routine, since it is a pointer or allocatable that gfortran compiled",
            variable.name
        ));
    }
    let (function, bytes) = (format!("{name}.synchronise"), descriptor_size(variable.rank()));
    let mirror = merged_global(this, name, 2 * bytes);
    if this.module.symbol(&function).is_none() {
        this.function(&function, (&[IrType::ptr()], None), accc_ir::Linkage::LinkOnce, |this, given| {
            synchronise(this, variable, given[0], theirs).map(|()| None)
        })?;
    }
    this.run(&function, &[mirror]);
    Ok(mirror)
}

/// Hands gfortran's code what a statement or a call has done to any of these.
pub fn share_changes(this: &mut Lowering, objects: impl IntoIterator<Item = ExprId>) -> Lowered<()> {
    let program = this.program;
    for id in objects.into_iter().filter_map(|it| program.whole_variable(it)) {
        if program[id].mirrors.is_some() && !this.frame.on_device {
            this.binding(id)?;
        }
    }
    Ok(())
}

/// It stores nothing unless one side has changed, so threads may read at once.
fn synchronise(this: &mut Lowering, variable: &Variable, mirror: Value, theirs: &str) -> Lowered<()> {
    let (b, bytes) = (this.b, descriptor_size(variable.rank()) as i64);
    let differs_from = |b: Builder, other: Value| {
        let word = |base, offset| b.load(IrType::i64(), b.offset_by(base, offset));
        let differs = |offset| b.compare(IntTest::Ne, word(mirror, offset), word(other, offset));
        (0..bytes).step_by(8).fold(b.bool(false), |any, offset| b.or(any, differs(offset)))
    };
    let seen = b.offset_by(mirror, bytes);
    let length =
        matches!(variable.ty, Type::Character(..)).then(|| length_of(b, &this.place_at(variable.ty, mirror)));
    let theirs = Passed {
        values: vec![declared_global(this, theirs, holder_bytes(variable.rank()))],
        presence: None,
        length,
    };
    let export = |this: &mut Lowering| {
        export_holder(
            this,
            mirror,
            &theirs,
            variable,
            if variable.rank() > 0 { &Form::Array } else { &Form::HeldScalar },
        )?;
        this.b.copy_bytes(seen, mirror, this.b.i64(bytes));
        Ok(())
    };
    this.either(differs_from(b, seen), export, |this| {
        let now = empty_descriptor(this, variable.rank());
        import_holder(this, now, &theirs, variable);
        this.when(differs_from(this.b, now), |this| {
            [mirror, seen].into_iter().for_each(|to| this.b.copy_bytes(to, now, this.b.i64(bytes)));
            Ok(())
        })
    })
}

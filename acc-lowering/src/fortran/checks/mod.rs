//! `-fcheck=`. Each function here does nothing unless its check is on.

pub mod association;
pub mod bits;
pub mod control;
pub mod shapes;
pub mod subscripts;

pub use subscripts::Axis;

use crate::fortran::intrinsics::inquiry::pick;
use crate::fortran::*;

/// Stands in a message for the next of its numbers. It is in no name, and quoted text is cleared of it.
const NUMBER: char = '\u{1}';
const MOST_NUMBERS: usize = 4;
const LONGEST_MESSAGE: usize = 300;
const LONGEST_QUOTATION: usize = 64;
const MOST_DIGITS: i64 = 19;
const REPORTER: &str = "check.failed";

/// Like [`fail_if`], with each [`NUMBER`] of the message replaced by one of `numbers`.
fn fail_with(this: &mut Lowering, condition: Value, message: &str, numbers: &[Value]) -> Lowered<()> {
    this.when(condition, |this| {
        define_reporter(this)?;
        let message = this.error_text(&message[..message.floor_char_boundary(LONGEST_MESSAGE)]);
        let mut arguments =
            vec![this.module.c_string(this.b, &message), this.b.i64(message.len() as i64 + 1)];
        arguments.extend(this.source_position());
        arguments.extend(
            (0..MOST_NUMBERS)
                .map(|at| numbers.get(at).map_or_else(|| this.b.i64(0), |&it| this.b.to_i64(it))),
        );
        this.run(REPORTER, &arguments);
        Ok(())
    })
}

/// It is generated, and not the runtime's, so that device code can call it too.
fn define_reporter(this: &mut Lowering) -> Lowered<()> {
    if this.module.symbol(REPORTER).is_some() {
        return Ok(());
    }
    let leading = [IrType::ptr(), IrType::i64(), IrType::ptr(), IrType::i32()];
    let parameters = [&leading[..], &[IrType::i64(); MOST_NUMBERS]].concat();
    let function =
        this.function(REPORTER, (&parameters, None), accc_ir::Linkage::Internal, |this, given| {
            let text =
                this.stack_bytes((2 * LONGEST_MESSAGE + MOST_NUMBERS * (MOST_DIGITS as usize + 1)) as u64);
            let zero = this.b.i64(0);
            this.carrying(given[1], &[zero, zero], |this, at, carried| {
                let (b, &[length, used]) = (this.b, carried) else { return Ok(Vec::new()) };
                let (byte, end) = (b.load(IrType::i8(), b.offset(given[0], at)), b.offset(text, length));
                let is_number = b.compare(IntTest::Eq, byte, b.int(IrType::i8(), NUMBER as i64));
                b.store(byte, end);
                let number = pick(b, &given[leading.len()..], used);
                let added = this.value_if(is_number, |this| write_number(this, end, number), b.i64(1))?;
                Ok(vec![b.add(length, added), b.add(used, b.to_i64(is_number))])
            })?;
            this.report_error(text, [given[2], given[3]]);
            Ok(None)
        })?;
    function.set_attribute("no_inline", Attribute::unit());
    Ok(())
}

/// Gives the number of bytes written.
fn write_number(this: &mut Lowering, to: Value, number: Value) -> Lowered<Value> {
    let b = this.b;
    let (negative, ten) = (b.compare(IntTest::Lt, number, b.i64(0)), b.i64(10));
    let magnitude = b.select(negative, b.sub(b.i64(0), number), number);
    let digits = this.carrying(b.i64(MOST_DIGITS - 1), &[b.i64(1), magnitude], |this, _, carried| {
        let rest = this.b.apply("arith.divui", &[carried[1], ten]);
        Ok(vec![this.b.add(carried[0], this.b.to_i64(this.b.is_not_zero(rest))), rest])
    })?[0];
    b.store(b.int(IrType::i8(), b'-'.into()), to);
    let length = b.add(digits, b.to_i64(negative));
    this.carrying(digits, &[magnitude], |this, place, rest| {
        let b = this.b;
        let digit = b.add(b.apply("arith.remui", &[rest[0], ten]), b.i64(b'0'.into()));
        b.store(b.convert(digit, IrType::i8()), b.offset(to, b.sub(b.sub(length, b.i64(1)), place)));
        Ok(vec![b.apply("arith.divui", &[rest[0], ten])])
    })?;
    Ok(length)
}

/// An expression as the user wrote it, or the start of that.
fn quoted(this: &Lowering, expr: ExprId) -> String {
    let text = this.sources.text(this.program[expr].span);
    let end = text.find(|it: char| it.is_control() || it == '&').unwrap_or(text.len());
    match (text[..text.floor_char_boundary(end.min(LONGEST_QUOTATION))].trim(), this.program.designator(expr))
    {
        ("", Some(designator)) => format!("`{}`", this.program[designator.base].name),
        ("", None) => "an expression".into(),
        (start, _) => format!("`{start}{}`", if start == text.trim() { "" } else { " ..." }),
    }
}

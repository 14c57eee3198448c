//! Assignments that lose part of their value. Only here can an implied conversion be told from one that was written.

use crate::diagnostic::{Code, Diagnostic};
use crate::tree::{BLANK, ExprId, Length, Program, Type, Value};

/// `converted` is `value` with the type of `target`.
pub(super) fn warning(
    program: &Program,
    target: ExprId,
    value: ExprId,
    converted: ExprId,
) -> Option<Diagnostic> {
    let (to, from, span) = (program[target].ty, program[value].ty, program[value].span);
    let name = &program[program.designator(target)?.base].name;
    if let (Type::Character(_, Length::Constant(room)), Type::Character(_, Length::Constant(length))) =
        (to, from)
    {
        let keeps_all = match program.constant(value) {
            Some(Value::Character(text)) => text.iter().skip(room as usize).all(|&it| it == BLANK),
            _ => length <= room,
        };
        let message =
            || format!("a string of {length} characters is cut to {room} in this assignment to `{name}`");
        return (!keeps_all).then(|| Diagnostic::warning(Code::CharacterTruncation, span, message()));
    }
    let may_lose = match (from, to) {
        (Type::Real(_) | Type::Complex(_), Type::Integer(_)) | (Type::Complex(_), Type::Real(_)) => true,
        (Type::Integer(wide), Type::Integer(narrow))
        | (Type::Real(wide) | Type::Complex(wide), Type::Real(narrow) | Type::Complex(narrow)) => {
            wide > narrow
        }
        _ => false,
    };
    let loses = match program.constant(value).zip(program.constant(converted)) {
        Some((before, after)) => before.elements().iter().zip(after.elements()).any(|(a, b)| differ(a, b)),
        None => true,
    };
    let message = || {
        format!(
            "{} is converted to {} in this assignment to `{name}`",
            program.spell(from),
            program.spell(to)
        )
    };
    (may_lose && loses).then(|| {
        Diagnostic::warning(Code::Conversion, span, message())
            .with_help("if that is meant, say so with `int`, `real` or `cmplx`")
    })
}

fn differ(before: &Value, after: &Value) -> bool {
    let parts = |value: &Value| match *value {
        Value::Integer(number) => Some((number as f64, 0.0)),
        Value::Real(number) => Some((number, 0.0)),
        Value::Complex(real, imaginary) => Some((real, imaginary)),
        _ => None,
    };
    parts(before).zip(parts(after)).is_some_and(|(before, after)| before != after)
}

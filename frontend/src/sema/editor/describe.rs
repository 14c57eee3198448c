//! Declarations, as a program would write them.

use crate::tree::{Entity, ExprId, Intent, ProcId, Program, Shape, Type, VarId};

pub fn procedure_text(program: &Program, id: ProcId) -> String {
    let procedure = &program[id];
    if procedure.implicit_interface {
        return format!("external {}", procedure.name);
    }
    let prefix = match (procedure.elemental, procedure.pure) {
        (true, _) => "elemental ",
        (_, true) => "pure ",
        _ => "",
    };
    let word = if procedure.result.is_some() { "function" } else { "subroutine" };
    let dummies: Vec<_> = procedure.dummies.iter().map(|&it| program[it].name.as_str()).collect();
    let routine = procedure.routine.iter().map(|it| format!("!$acc routine {}", it.level.name()));
    let variables = procedure.dummies.iter().chain(&procedure.result).map(|&it| variable_text(program, it));
    let lines: String = routine.chain(variables).map(|line| format!("\n  {line}")).collect();
    format!("{prefix}{word} {}({}){lines}", procedure.name, dummies.join(", "))
}

pub fn variable_text(program: &Program, id: VarId) -> String {
    let variable = &program[id];
    entity_text(
        program,
        variable,
        &[
            (variable.intent == Some(Intent::In), "intent(in)"),
            (variable.intent == Some(Intent::Out), "intent(out)"),
            (variable.intent == Some(Intent::InOut), "intent(inout)"),
            (variable.optional, "optional"),
            (variable.value, "value"),
            (variable.target, "target"),
        ],
    )
}

pub fn entity_text(program: &Program, entity: &Entity, attributes: &[(bool, &str)]) -> String {
    let own = [(entity.allocatable, "allocatable"), (entity.pointer, "pointer")];
    let attributes: String =
        own.iter().chain(attributes).filter(|it| it.0).map(|it| format!(", {}", it.1)).collect();
    let bound = |bound: ExprId| match (program.integer(bound), program.whole_variable(bound)) {
        (Some(value), _) => value.to_string(),
        (_, Some(variable)) => program[variable].name.clone(),
        _ => "...".into(),
    };
    let dimensions: Vec<_> = match &entity.shape {
        Shape::Explicit(all) => {
            let range = |lower: String, upper| if lower == "1" { upper } else { format!("{lower}:{upper}") };
            all.iter().map(|bounds| range(bound(bounds.lower), bound(bounds.upper))).collect()
        }
        Shape::AssumedRank => vec!["..".into()],
        Shape::AssumedSize { leading, .. } => {
            leading.iter().map(|bounds| bound(bounds.upper)).chain(["*".into()]).collect()
        }
        other => vec![":".into(); other.rank().into()],
    };
    let shape = if dimensions.is_empty() { String::new() } else { format!("({})", dimensions.join(", ")) };
    let ty = if let Type::Procedure(_) = entity.ty { "procedure()".into() } else { program.spell(entity.ty) };
    format!("{ty}{attributes} :: {}{shape}", entity.name)
}

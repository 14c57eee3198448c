use std::path::Path;

use super::{Analysis, Options, analyse};
use crate::syntax::parse_text;

fn compile(text: &str, search: &[&Path]) -> Analysis {
    let options = Options { module_paths: search.iter().map(Into::into).collect(), ..Options::default() };
    analyse(parse_text("test.f90", text, &Default::default()), &options)
}

fn messages(text: &str, search: &[&Path]) -> Vec<String> {
    compile(text, search).diagnostics.iter().map(|diagnostic| diagnostic.message.clone()).collect()
}

/// Compiles a module into a folder of its own.
fn build(text: &str, search: &[&Path]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    compile(text, search).modules[0].write(folder.path()).unwrap();
    folder
}

const BASE: &str = "module base\ninteger, parameter :: wp = 8\nend";
const USER: &str = "use base\nreal(wp) :: x\nend";

#[test]
fn a_module_file_changes_with_declarations_but_not_with_statements() {
    let contents = |declaration, statement| {
        let text = format!(
            "module m\ncontains\nsubroutine a\n{statement}\nend\nsubroutine b(x)\n{declaration}\nend\nend"
        );
        std::fs::read(build(&text, &[]).path().join("m.mod")).unwrap()
    };
    assert_eq!(contents("real x", "print *, 1"), contents("real x", "\nstop"));
    assert_ne!(contents("real x", "stop"), contents("integer x", "stop"));
}

#[test]
fn a_module_file_holds_no_locals_but_what_dummies_depend_on() {
    let folder = |locals| {
        let text = format!(
            "module m\ncontains\nsubroutine a(x)\ninteger, parameter :: two = 2, wp = 4 * two\n{locals}\nend\nend"
        );
        build(&text, &[])
    };
    let contents = |locals| std::fs::read(folder(locals).path().join("m.mod")).unwrap();
    for locals in ["real(wp) x, value(3)", "real(wp) x\ninteger kind\nsave kind\nparameter (n = 3)"] {
        assert_eq!(contents(locals), contents("real(wp) x"));
    }
    let module = folder("real(wp) x, y");
    assert!(messages("use m\ncall a(1d0)\nend", &[module.path()]).is_empty());
    assert!(!messages("use m\ncall a(1.0)\nend", &[module.path()]).is_empty());
}

#[test]
fn an_entry_with_locals_agrees_with_one_without() {
    use super::module_file::{Entry, agree, encode};
    let unit = |declarations| {
        let text = format!("module m\ncontains\nsubroutine a(x)\n{declarations}\nend\nend");
        parse_text("m.f90", &text, &Default::default()).file.units.remove(0)
    };
    let kinds = Default::default();
    let whole = serde_json::to_string(&Entry { kinds, unit: unit("real x, y") }).unwrap();
    assert!(agree(&whole, &encode(&unit("real x"), kinds)));
    assert!(!agree(&whole, &encode(&unit("integer x"), kinds)));
}

#[test]
fn a_module_file_brings_the_modules_that_it_uses() {
    let outer = build("module outer\nuse base\nend", &[build(BASE, &[]).path()]);
    assert!(messages("use outer\nimplicit none\nreal(wp) :: x\nend", &[outer.path()]).is_empty());
}

#[test]
fn a_module_built_on_an_older_one_is_an_error() {
    let outer = build("module outer\nuse base\nend", &[build(BASE, &[]).path()]);
    let newer = build(&BASE.replace('8', "4"), &[]);
    let analysis = compile("use outer\nend", &[outer.path(), newer.path()]);
    assert!(analysis.diagnostics[0].message.contains("different versions of `base`"));
    assert!(analysis.program.is_none());
}

#[test]
fn only_the_module_files_of_other_compilers_are_passed_over() {
    let good = build(BASE, &[]);
    let whole = std::fs::read_to_string(good.path().join("base.mod")).unwrap();
    let bad = tempfile::tempdir().unwrap();
    let with = |contents: &str, search: &[&Path]| {
        std::fs::write(bad.path().join("base.mod"), contents).unwrap();
        messages(USER, search).concat()
    };
    assert_eq!(with("GFORTRAN module", &[bad.path(), good.path()]), "");
    assert!(with("GFORTRAN module", &[bad.path()]).contains("another compiler"));
    assert!(with("accc module, format 999\n", &[bad.path(), good.path()]).contains("a later version"));
    assert!(with(&whole[..whole.len() / 2], &[bad.path(), good.path()]).contains("damaged"));
    assert!(with("", &[bad.path()]).contains("damaged"));
    let (heading, declarations) = whole.split_once('\n').unwrap();
    assert!(
        with(&format!("{heading}\n{}", declarations.replace('8', "4")), &[bad.path()]).contains("damaged")
    );
}

#[test]
fn a_module_keeps_the_default_kinds_that_it_was_compiled_with() {
    let folder = tempfile::tempdir().unwrap();
    let text = "module wide\nreal :: x\nend";
    let options = Options { kinds: super::Kinds { real: 8, ..Default::default() }, ..Options::default() };
    analyse(parse_text("wide.f90", text, &Default::default()), &options).modules[0]
        .write(folder.path())
        .unwrap();
    let program = compile("use wide\nx = 1\nend", &[folder.path()]).program.unwrap();
    assert_eq!(program.variables.values().find(|it| it.name == "x").unwrap().ty, crate::tree::Type::Real(8));
}

#[test]
fn a_module_with_impossible_default_kinds_is_refused() {
    use super::module_file::{encode, entry};
    let unit = &parse_text("base.f90", BASE, &Default::default()).file.units[0];
    assert!(entry(&encode(unit, super::Kinds { integer: 8, ..Default::default() })).is_some());
    assert!(entry(&encode(unit, super::Kinds { integer: 0, ..Default::default() })).is_none());
}

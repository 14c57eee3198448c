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
    let whole = std::fs::read(good.path().join("base.mod")).unwrap();
    let bad = tempfile::tempdir().unwrap();
    let with = |contents: &[u8], search: &[&Path]| {
        std::fs::write(bad.path().join("base.mod"), contents).unwrap();
        messages(USER, search).concat()
    };
    assert_eq!(with(b"GFORTRAN module", &[bad.path(), good.path()]), "");
    assert!(with(b"GFORTRAN module", &[bad.path()]).contains("another compiler"));
    assert!(with(b"accc module, format 999\n", &[bad.path(), good.path()]).contains("a later version"));
    assert!(with(&whole[..whole.len() / 2], &[bad.path(), good.path()]).contains("damaged"));
    assert!(with(b"", &[bad.path()]).contains("damaged"));
    for position in (40..whole.len()).step_by(7) {
        let mut flipped = whole.clone();
        flipped[position] ^= 4;
        assert!(with(&flipped, &[bad.path(), good.path()]).contains("damaged"));
    }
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

fn contents(text: &str, search: &[&Path]) -> Vec<u8> {
    std::fs::read(build(text, search).path().join("m.mod")).unwrap()
}

#[test]
fn a_module_file_holds_nothing_private_that_users_do_not_need() {
    let many: String = (0..200).map(|n| format!("integer, parameter :: c{n} = {}\n", n * n * n)).collect();
    let base = build(&format!("module base\n{many}end"), &[]);
    let module = |access, helper| {
        contents(&format!("module m\nuse base\n{access}\npublic c7\ncontains\n{helper}\nend"), &[base.path()])
    };
    assert_eq!(module("private", "subroutine one\nend"), module("private", "subroutine two(x)\nend"));
    assert!(module("private", "").len() * 4 < module("public", "").len());
}

#[test]
fn a_change_that_a_module_does_not_pass_on_stops_at_its_users() {
    let outer = |value| {
        let base = build(&BASE.replace('8', value), &[]);
        let middle =
            build("module middle\ncontains\nsubroutine a\nuse base\nprint *, wp\nend\nend", &[base.path()]);
        contents("module m\nuse middle\nend", &[middle.path()])
    };
    assert_eq!(outer("4"), outer("8"));
}

#[test]
fn a_module_is_out_of_date_at_any_depth_and_by_its_effects() {
    let base = |value| {
        build(&format!("module base\nreal g\ncontains\npure real function f()\nf = {value}\nend\nend"), &[])
    };
    let middle =
        build("module middle\ncontains\nsubroutine a\nuse base\nprint *, f()\nend\nend", &[base("1").path()]);
    let outer = build("module outer\ncontains\nsubroutine b\nuse middle\nend\nend", &[middle.path()]);
    let beside =
        |value| messages("use outer\nend", &[outer.path(), middle.path(), base(value).path()]).concat();
    assert_eq!(beside("2"), "");
    assert!(beside("g").contains("different versions of `base`"));
}

#[test]
fn two_copies_of_a_module_must_agree() {
    let user = |name, value| {
        build(&format!("module {name}\nuse base\nend"), &[build(&BASE.replace('8', value), &[]).path()])
    };
    let both = |value| {
        messages("use a\nuse b\nreal(wp) x\nend", &[user("a", "8").path(), user("b", value).path()]).concat()
    };
    assert_eq!(both("8"), "");
    assert!(both("4").contains("different versions of `base`"));
}

#[test]
fn an_item_is_read_only_when_it_is_used() {
    let module = build("module m\ncontains\nsubroutine one\nend\nsubroutine two\nend\nend", &[]);
    let program = compile("use m\ncall two\nend", &[module.path()]).program.unwrap();
    assert_eq!(program.procedures.values().map(|it| &*it.name).collect::<Vec<_>>(), ["main", "two"]);
}

#[test]
fn a_submodule_needs_its_parent_to_keep_private_names() {
    let with = |interface| {
        let module = build(&format!("module m\ninteger, private :: n\n{interface}\nend"), &[]);
        messages("submodule (m) s\nimplicit none\ncontains\nsubroutine a\nn = 1\nend\nend", &[module.path()])
            .concat()
    };
    assert_eq!(with("interface\nmodule subroutine b\nend\nend interface"), "");
    assert!(with("").contains("no separate module procedure"));
}

#[test]
fn format_1_with_impossible_default_kinds_is_damaged() {
    use crate::interface::{format_1::entry, json::encode};
    let unit = encode(&parse_text("base.f90", BASE, &Default::default()).file.units[0]);
    let with = |integer| entry(&format!(r#"{{"kinds":{{"integer":{integer},"real":4}},"unit":{unit}}}"#));
    assert!(with(8).is_some() && with(0).is_none());
}

#[test]
fn a_user_may_continue_a_namelist_group() {
    let module = build("module m\nnamelist /group/ a\nend", &[]);
    assert!(messages("use m\nnamelist /group/ b\nprint group\nend", &[module.path()]).is_empty());
}

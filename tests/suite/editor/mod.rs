//! `accc lsp`, as editors use it.

mod client;
pub mod names;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{ACCC, Folder, outcome, project};
use client::Client;

const MESH: &str = "module mesh
  use kinds
  type :: cell
    real(wp) :: area
  end type
  type :: grid
    type(cell), allocatable :: cells(:)
  end type
  integer, parameter :: most = 100
contains
  subroutine refine(g, times)
    type(grid), intent(inout) :: g
    integer, value :: times
  end subroutine
end module
";
const MODEL: &str = "program model
  use mesh
  implicit none
  type(grid) :: g
  real :: field(most), total
  integer :: i
  call refine(g, 2)
  call report(g%cells(1)%area)
  !$acc parallel loop reduction(+:total)
  do i = 1, most
    total = total + field(i)
  end do
  !$acc kernels loop
  do i = 2, most
    field(i) = field(i - 1)
  end do
end program
";
const PROJECT: &[(&str, &str)] = &[
    ("lib/mesh é.f90", MESH),
    ("lib/kinds.f90", "module kinds\n  integer, parameter :: wp = 8\nend module\n"),
    ("io/report.f90", "! Prints.\nsubroutine report(x)\n  real(8) :: x\nend subroutine\n"),
];

pub fn trials() -> Vec<Trial> {
    crate::support::trials![
        "editor":
        neovim_applies_a_fix_and_sees_the_error_clear,
        modules_come_from_unbuilt_and_unsaved_sources,
        the_nearest_of_two_modules_is_taken,
        positions_count_utf16_units,
        flags_and_includes_are_followed,
        mpi_needs_no_flags,
        a_missing_reduction_has_a_fix,
        directives_and_their_legal_clauses_are_completed,
        names_and_components_are_completed,
        hover_and_hints_tell_what_minfo_does,
        definitions_are_found_in_other_files,
        symbols_are_nested,
        any_text_and_any_request_is_survived,
    ]
}

fn with_model() -> Client {
    let mut client = Client::start(PROJECT, &[]);
    client.write("model.f90", MODEL);
    client
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

fn each(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().into()).collect()
}

fn neovim_applies_a_fix_and_sees_the_error_clear() {
    let text = "implicit none\nreal :: total\nprint *, '𝛑 é', totl\nend\n";
    let folder = Folder::with(&[("sum.f90", text), ("test.lua", include_str!("neovim.lua"))]);
    let mut neovim = folder.command("nvim");
    neovim.args(["--headless", "--clean", "-n", "sum.f90", "-c", "luafile test.lua"]).env("ACCC", ACCC);
    neovim.envs(["XDG_CACHE_HOME", "XDG_STATE_HOME"].map(|name| (name, folder.path("state"))));
    assert_eq!(
        outcome(&mut neovim).expect_success(),
        "`totl` is not declared; did you mean `total`?\n0 left\n"
    );
    assert_eq!(folder.read("sum.f90"), text.replace("totl", "total"));
}

fn modules_come_from_unbuilt_and_unsaved_sources() {
    let mut client = with_model();
    assert_eq!(client.messages("model.f90"), [""; 0]);
    client.write("lib/mesh é.f90", &MESH.replace("area", "arena"));
    assert_eq!(client.messages("model.f90"), ["type `cell` has no component `area`; did you mean `arena`?"]);
    client
        .notify("textDocument/didClose", json!({ "textDocument": { "uri": client.uri("lib/mesh é.f90") } }));
    assert_eq!(client.messages("model.f90"), [""; 0]);
    client.folder.write("lib/kinds.f90", "module other\nend");
    client.notify("textDocument/didSave", json!({ "textDocument": { "uri": client.uri("model.f90") } }));
    assert!(client.messages("model.f90")[0].starts_with("cannot find module `kinds`"));
    assert_eq!(client.folder.names(), ["io", "lib"]);
    client.stop();
}

fn the_nearest_of_two_modules_is_taken() {
    let files = [("a/m.f90", "module m\ninteger in_a\nend"), ("b/m.f90", "module m\ninteger in_b\nend")];
    let mut client = Client::start(&files, &[]);
    for folder in ["a", "b"] {
        let name = format!("{folder}/user.f90");
        client.write(&name, &format!("use m, only: in_{folder}\nend"));
        assert_eq!(client.messages(&name), [""; 0]);
    }
    client.stop();
}

fn positions_count_utf16_units() {
    let mut client = Client::start(&[], &[]);
    client.write("a.f90", "implicit none\r\ninteger :: n, total\r\nprint *, '𝛑é', totl, '𝛑𝛑𝛑',n\r\nend");
    assert_eq!(client.diagnostics("a.f90")[0]["range"], range(2, 16, 20));
    assert_eq!(client.ask("definition", "a.f90", "𝛑',")["range"], range(1, 11, 12));
    client.stop();
}

fn flags_and_includes_are_followed() {
    let mut client =
        Client::start(&[("inc/sizes.h", "! Sizes.\ninteger :: n = WIDTH\n")], &["-Iinc", "-DWIDTH=w"]);
    client.write("a.F90", "implicit none\n#include \"sizes.h\"\nend");
    let diagnostic = &client.diagnostics("a.F90")[0];
    assert_eq!(diagnostic["range"], range(1, 9, 18));
    assert!(diagnostic["message"].as_str().unwrap().starts_with("inc/sizes.h:2:16: `w` is not declared"));
    let place = json!({ "uri": client.uri("inc/sizes.h"), "range": range(1, 15, 20) });
    assert_eq!(diagnostic["relatedInformation"][0]["location"], place);
    client.stop();
}

fn mpi_needs_no_flags() {
    let mut client = Client::start(&[], &[]);
    client.write("a.f90", "use mpi\nimplicit none\nprint *, mpi_comm_wrld\nend");
    assert_eq!(client.messages("a.f90"), ["`mpi_comm_wrld` is not declared; did you mean `mpi_comm_world`?"]);
    client.stop();
}

fn a_missing_reduction_has_a_fix() {
    let mut client = with_model();
    client.write("model.f90", &MODEL.replace(" reduction(+:total)", " ! sums"));
    assert_eq!(client.diagnostics("model.f90")[0]["code"], "missing-reduction");
    let edits = &client.ask("codeAction", "model.f90", "")[0]["edit"]["changes"][client.uri("model.f90")];
    assert_eq!(*edits, json!([{ "range": range(8, 21, 21), "newText": " reduction(+:total)" }]));
    client.stop();
}

/// What is offered at the end of `line`, which is being typed into the model.
fn offered(client: &mut Client, line: &str) -> Vec<String> {
    client.write("model.f90", &MODEL.replace("  call refine", &format!("  {line}\n  call refine")));
    each(&client.ask("completion", "model.f90", &format!("integer :: i\n  {line}")), "label")
}

fn directives_and_their_legal_clauses_are_completed() {
    let mut client = with_model();
    for (line, present, absent) in [
        ("!$acc par", "parallel loop", "copy"),
        ("!$ACC ENTER ", "data", "copyin"),
        ("!$acc enter data ", "copyin", "copyout"),
        ("!$acc parallel ", "loop", "collapse"),
        ("!$acc parallel loop copy(field(1:2)) seq ", "collapse", "gang"),
        ("!$acc kernels if(i > 0) &\n  !$acc as", "async", "if"),
        ("!$acc parallel device_type(nvidia) ", "num_gangs", "copy"),
        ("!$acc loop reduction(", "max:", "total"),
        ("!$acc loop reduction(+:", "total", "refine"),
        ("!$acc data default(", "present", "field"),
        ("!$acc end ", "data", "update"),
    ] {
        let offered = offered(&mut client, line);
        assert!(
            offered.contains(&present.into()) && !offered.contains(&absent.into()),
            "{line}: {offered:?}"
        );
    }
    client.stop();
}

fn names_and_components_are_completed() {
    let mut client = with_model();
    assert_eq!(
        offered(&mut client, "total = fi"),
        ["cell", "field", "g", "grid", "i", "most", "refine", "report", "total", "wp"]
    );
    assert_eq!(offered(&mut client, "total = g%cells(min(i, 2))%"), ["area"]);
    assert_eq!(offered(&mut client, "!$acc update self(g%"), ["cells"]);
    assert_eq!(offered(&mut client, "! fi"), [""; 0]);
    client.stop();
}

fn hover_and_hints_tell_what_minfo_does() {
    let mut client = with_model();
    for (anchor, text) in [
        ("+ fie", "real(4) :: field(100)"),
        ("1, mo", "integer(4), parameter :: most = 100"),
        ("call ref", "subroutine refine(g, times)\n  type(grid), intent(inout) :: g"),
        ("(1)%ar", "real(8) :: area"),
        ("!$acc par", "implicit copyin(field), because the region reads it"),
        ("!$acc ker", "may write `field(i)` where another may read `field(i - 1)`"),
    ] {
        let hover = client.ask("hover", "model.f90", anchor);
        assert!(hover["contents"]["value"].as_str().is_some_and(|it| it.contains(text)), "{anchor}: {hover}");
    }
    let hints = client.ask("inlayHint", "model.f90", "");
    assert_eq!(hints[0]["position"], json!({ "line": 8, "character": 40 }));
    let labels = each(&hints, "label");
    assert!(labels[0].starts_with("loop over i runs in parallel: gang vector reduction(+:total)"), "{hints}");
    assert!(labels[1].starts_with("loop stays sequential"), "{hints}");
    client.stop();
}

fn definitions_are_found_in_other_files() {
    let mut client = with_model();
    for (anchor, file, range) in [
        ("+ fie", "model.f90", range(4, 10, 15)),
        ("use me", "lib/mesh é.f90", range(0, 7, 11)),
        ("call ref", "lib/mesh é.f90", range(10, 13, 19)),
        ("(1)%ar", "lib/mesh é.f90", range(3, 16, 20)),
        ("call rep", "io/report.f90", range(1, 11, 17)),
    ] {
        let wanted = json!({ "uri": client.uri(file), "range": range });
        assert_eq!(client.ask("definition", "model.f90", anchor), wanted, "{anchor}");
    }
    client.write("inner.f90", "real :: x\nblock\n  integer :: x\n  x = 1\nend block\nx = 2\nend");
    assert_eq!(client.ask_at("definition", "inner.f90", (3, 2))["range"], range(2, 13, 14));
    assert_eq!(client.ask_at("definition", "inner.f90", (5, 0))["range"], range(0, 8, 9));
    client.stop();
}

fn symbols_are_nested() {
    let mut client = Client::start(&[], &[]);
    client.write("mesh.f90", MESH);
    let symbols = client.ask("documentSymbol", "mesh.f90", "");
    assert_eq!(each(&symbols, "name"), ["mesh"]);
    assert_eq!(symbols[0]["range"]["end"]["line"], 14);
    assert_eq!(each(&symbols[0]["children"], "name"), ["cell", "grid", "most", "refine"]);
    assert_eq!(each(&symbols[0]["children"][0]["children"], "name"), ["area"]);
    client.stop();
}

fn any_text_and_any_request_is_survived() {
    let mut client = with_model();
    let mut random = fastrand::Rng::with_seed(1);
    let original = MESH.to_owned() + &std::fs::read_to_string(project("samples/jacobi.f90")).unwrap() + MODEL;
    for _ in 0..60 {
        let mut text: Vec<_> = original.chars().collect();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..text.len() - 40);
            let junk = random
                .choice(["", "\r", "\0", "𝛑", "%", "(", ")%", "&", "'", "\n!$acc ", "\nend\n"])
                .unwrap();
            text.splice(start..start + random.usize(..40), junk.chars());
        }
        client.write("model.f90", &String::from_iter(text));
        assert!(client.diagnostics("model.f90").iter().all(|it| it["code"].is_string()));
        for method in ["hover", "completion", "definition", "documentSymbol", "inlayHint"] {
            client.ask_at(method, "model.f90", (random.usize(..80), random.usize(..60)));
        }
    }
    assert_eq!(client.ask_at("hover", "never opened.f90", (0, 0)), Value::Null);
    client.notify("textDocument/didChange", json!({}));
    assert!(client.try_request("textDocument/hover", json!([])).response_result.is_err());
    assert!(client.try_request("textDocument/rename", json!({})).response_result.is_err());
    client.write("model.f90", MODEL);
    assert_eq!(client.messages("model.f90"), [""; 0]);
    client.stop();
}

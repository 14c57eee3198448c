//! References, renaming, signatures and comments. `@` marks each place that a search must find.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::client::Client;

pub fn trials() -> Vec<Trial> {
    crate::support::trials![
        "editor":
        references_follow_scopes_and_files,
        components_and_bindings_are_told_from_variables,
        a_rename_that_would_change_the_program_is_refused,
        signatures_follow_the_argument,
        hover_shows_documentation,
        symbols_are_found_in_the_workspace,
    ]
}

type Files<'a> = &'a [(&'a str, &'a str)];

/// Opens the first file. Returns the parameters of a request at its first mark.
fn start(files: Files) -> (Client, Value) {
    let plain: Vec<_> = files.iter().map(|(name, text)| (*name, text.replace('@', ""))).collect();
    let mut client = Client::start(&Vec::from_iter(plain.iter().map(|(name, text)| (*name, &**text))), &[]);
    client.write(plain[0].0, &plain[0].1);
    let place = marks(&client, &files[..1]).remove(0);
    let at = json!({ "line": place.1, "character": place.2 });
    (client, json!({ "textDocument": { "uri": place.0 }, "position": at }))
}

fn marks(client: &Client, files: Files) -> Vec<(String, usize, usize)> {
    let mut marks = Vec::new();
    for (name, text) in files {
        for (line, text) in text.lines().enumerate() {
            let columns = text.match_indices('@').enumerate().map(|(earlier, (at, _))| at - earlier);
            marks.extend(columns.map(|column| (client.uri(name), line, column)));
        }
    }
    marks.sort();
    marks
}

fn finds_and_renames_the_marks(files: Files) {
    let (mut client, mut at) = start(files);
    let place = |uri: &str, it: &Value| {
        let number = |field| it["range"]["start"][field].as_u64().unwrap() as usize;
        (uri.to_owned(), number("line"), number("character"))
    };
    let found = client.request("textDocument/references", at.clone());
    let found: Vec<_> =
        found.as_array().unwrap().iter().map(|it| place(it["uri"].as_str().unwrap(), it)).collect();
    assert_eq!(found, marks(&client, files));
    at["newName"] = json!("Fresh");
    let edit = client.request("textDocument/rename", at);
    let changes = edit["changes"].as_object().unwrap().iter();
    let mut edited: Vec<_> =
        changes.flat_map(|(uri, all)| all.as_array().unwrap().iter().map(|it| place(uri, it))).collect();
    edited.sort();
    assert_eq!(edited, found);
    client.stop();
}

fn references_follow_scopes_and_files() {
    let grid = "module grid
  real :: @Unit(4), other ! unit
contains
  subroutine own(unit)
    integer :: unit
    write (unit=unit, fmt=*) 'unit'
  end subroutine
end module";
    let user = "program user
  use grid, only: @unit, own, second => @unit
  !$acc parallel loop copy(@unit(1:4))
  do i = 1, 4
    @unit(i) = second(i)
  end do
  call own(unit=int(@unit(1)))
  include 'more.inc'
#ifdef NEVER
  print *, 'unit', @unit
#endif
  !$omp flush(@unit)
  !dir$ assume_aligned @unit:64
  write (unit=6, fmt=*) @unit
  block
    logical :: unit
    unit = .true.
  end block
end";
    let stranger = "subroutine stranger\n  unit = 1\nend";
    finds_and_renames_the_marks(&[
        ("a.F90", user),
        ("grid.f90", grid),
        ("more.inc", "@unit = 0\n"),
        ("s.f90", stranger),
    ]);
    let callee =
        "module m\ncontains\n  function f(@x)\n    real :: @x\n    f = @x\n  end function\nend module";
    finds_and_renames_the_marks(&[("m.f90", callee), ("p.f90", "use m\nx = f(@x=x)\nend")]);
    finds_and_renames_the_marks(&[
        ("a.f90", "call @relax\nend"),
        ("b.f90", "subroutine @relax\nend subroutine @relax"),
    ]);
    finds_and_renames_the_marks(&[("a.f90", "use @m\nend"), ("m.f90", "module @m\nend module @m")]);
    finds_and_renames_the_marks(&[(
        "a.f90",
        "integer, parameter :: @wp = 8\nreal(kind=@wp) :: x = 1.0_@wp\nend",
    )]);
}

fn components_and_bindings_are_told_from_variables() {
    let shapes = "module shapes
  type :: shape
    real :: size = 1
  contains
    procedure :: area
  end type
  type, extends(shape) :: disc
  contains
    procedure :: area => disc_area
  end type
contains
  real function area(self)
    class(shape) :: self
    area = self%size
  end function area
  real function disc_area(self)
    class(disc) :: self
    disc_area = 3
  end function
end module";
    let user = "use shapes\ntype(disc) :: d(2)\nd(1) = disc(size=2.)\nprint *, size(d), d(size(d))% &\n size, d(1)%area()\nend";
    let size = |text: &str| {
        text.replace(":: size", ":: @size")
            .replace("%size", "%@size")
            .replace("size=", "@size=")
            .replace(" size,", " @size,")
    };
    finds_and_renames_the_marks(&[("a.f90", &size(user)), ("shapes.f90", &size(shapes))]);
    let area = |text: &str| text.replace(" area", " @area").replace("%area", "%@area");
    finds_and_renames_the_marks(&[("a.f90", &area(user)), ("shapes.f90", &area(shapes))]);
}

fn a_rename_that_would_change_the_program_is_refused() {
    let long = format!("      real @x\n      x = 1.{}\n      end", "0".repeat(58));
    for (name, text, new_name, reason) in [
        ("a.f90", "real :: @x, y\nend", "y", "means something else at a.f90:1"),
        ("a.f90", "real :: @x\nprint *, sin(1.)\nend", "sin", "means something else at a.f90:2"),
        (
            "a.f90",
            "real :: y\ncontains\nsubroutine s\nreal :: @x\nx = y\nend subroutine\nend",
            "y",
            "something else",
        ),
        ("a.f90", "@x = 1.5\nend", "i", "first letter"),
        ("a.f90", "real :: @x\nnamelist /g/ x\nend", "y", "namelist files"),
        ("a.f90", "subroutine @s() bind(c)\nend", "t", "C knows it"),
        ("a.f90", "use iso_c_binding\ninteger(@c_int) :: i\nend", "k", "not defined in the workspace"),
        ("a.F90", "#define SET x = 1\nreal :: @x\nSET\nend", "y", "a macro"),
        ("a.f90", "interface @abs\nfunction f(l)\nlogical l\nend\nend interface\nend", "g", "an intrinsic"),
        ("a.f90", "real :: @x\nend", "2x", "not a Fortran name"),
        ("a.f", &long, "xlong", "last column at a.f:2"),
    ] {
        let (mut client, mut at) = start(&[(name, text)]);
        at["newName"] = json!(new_name);
        let error = client.try_request("textDocument/rename", at).response_result.unwrap_err();
        assert!(error.message.contains(reason), "{text}: {}", error.message);
        client.stop();
    }
}

const DOCUMENTED: &str = "module solver
  real :: tolerance !< Of the residual
  type :: state
  contains
    procedure :: relax
  end type
contains
  ! Not documentation
  !> Takes some sweeps.
  !! They are red and black.
  subroutine relax(self, sweeps, omega)
    class(state) :: self
    integer, intent(in) :: sweeps
    real, optional :: omega
  end subroutine
end module";

fn signatures_follow_the_argument() {
    for (call, label, active) in [
        ("call relax(s, @", "relax(self, sweeps, omega)", 1),
        ("call s%relax(max(1, 2), & ! (\n  a(1, @", "relax(sweeps, omega)", 1),
        ("call relax(s, OMEGA=@", "relax(self, sweeps, omega)", 2),
        ("print *, index('a,(', @", "index(string, substring, back, kind)", 1),
    ] {
        let text = format!("use solver\ntype(state) :: s\nreal :: a(2, 2)\n{call}\nend");
        let (mut client, at) = start(&[("a.f90", &text), ("solver.f90", DOCUMENTED)]);
        let help = client.request("textDocument/signatureHelp", at);
        assert_eq!(
            (&help["signatures"][0]["label"], &help["activeParameter"]),
            (&json!(label), &json!(active))
        );
        client.stop();
    }
}

fn hover_shows_documentation() {
    let (mut client, _) =
        start(&[("a.f90", "use solver\ncall @relax(s, 1, tolerance)\nend"), ("s.f90", DOCUMENTED)]);
    for (anchor, ending) in
        [("rel", "```\nTakes some sweeps.\nThey are red and black.\n"), ("tol", "```\nOf the residual\n")]
    {
        let hover = client.ask("hover", "a.f90", anchor);
        assert!(hover["contents"]["value"].as_str().unwrap().ends_with(ending), "{hover}");
    }
    client.stop();
}

fn symbols_are_found_in_the_workspace() {
    let (mut client, _) = start(&[("a.f90", "@end"), ("lib/s.f90", DOCUMENTED)]);
    let found = client.request("workspace/symbol", json!({ "query": "LAX" }));
    assert_eq!(found.as_array().unwrap().len(), 1);
    assert_eq!((&found[0]["name"], &found[0]["containerName"]), (&json!("relax"), &json!("solver")));
    assert_eq!(found[0]["location"]["uri"], client.uri("lib/s.f90"));
    client.stop();
}

//! Seeded random signatures, each called from Fortran into C and from C into Fortran, with gcc and with clang.

use std::fmt::Write;

use fastrand::Rng;
use libtest_mimic::Trial;

use crate::support::{Folder, trial};

const SIGNATURES: usize = 60;

/// A type in Fortran and in C.
const SCALARS: [(&str, &str); 16] = [
    ("real(4)", "float"),
    ("real(8)", "double"),
    ("integer(1)", "signed char"),
    ("integer(2)", "short"),
    ("integer(4)", "int"),
    ("integer(8)", "long"),
    ("complex(4)", "float _Complex"),
    ("complex(8)", "double _Complex"),
    ("logical(1)", "_Bool"),
    ("character", "char"),
    ("real(8)", "double"),
    ("integer(16)", "__int128"),
    ("real(10)", "long double"),
    ("complex(10)", "long double _Complex"),
    ("real(16)", "__float128"),
    ("complex(16)", "quad_complex"),
];
/// Those before it are drawn more often, and make structures that fit in registers.
const FIRST_WIDE: usize = 11;

pub fn trials() -> Vec<Trial> {
    [(1, "gcc", "-O0"), (2, "gcc", "-O2"), (3, "clang-22", "-O2")]
        .map(|(seed, compiler, level)| {
            trial(format!("c_convention::{compiler}{level}"), move || agrees(seed, compiler, level))
        })
        .into()
}

#[derive(Clone)]
struct Type {
    fortran: String,
    c: String,
    /// Each number in it: how Fortran and C select it, and its type's place in `SCALARS`.
    leaves: Vec<(String, String, usize)>,
}

#[derive(Default)]
struct Sources {
    types: String,
    interfaces: String,
    procedures: String,
    calls: String,
    c: String,
}

fn scalar(random: &mut Rng) -> Type {
    let choices = if random.u8(..4) == 0 { SCALARS.len() } else { FIRST_WIDE };
    let kind = random.usize(..choices);
    let (fortran, c) = SCALARS[kind];
    Type { fortran: fortran.into(), c: c.into(), leaves: vec![(String::new(), String::new(), kind)] }
}

fn structure(random: &mut Rng, earlier: &[Type], sources: &mut Sources) -> Type {
    let name = format!("t{}", earlier.len());
    let (mut leaves, mut members) = (Vec::new(), String::new());
    writeln!(sources.types, "type, bind(c) :: {name}").unwrap();
    for member in 0..random.usize(1..=3) {
        let nested = random.choice(earlier).filter(|it| it.leaves.len() < 4 && random.u8(..6) == 0);
        let ty = nested.cloned().unwrap_or_else(|| scalar(random));
        let length = (random.u8(..5) == 0).then(|| random.usize(1..=3));
        let subscripts = |at: Option<usize>, shift| {
            at.map(|at| (format!("({})", at + shift), format!("[{at}]"))).unwrap_or_default()
        };
        let (fortran, c) = subscripts(length, 0);
        writeln!(sources.types, "{} :: m{member}{fortran}", ty.fortran).unwrap();
        write!(members, "{} m{member}{c}; ", ty.c).unwrap();
        for (fortran, c) in (0..length.unwrap_or(1)).map(|at| subscripts(length.and(Some(at)), 1)) {
            let within = |(inner, c_inner, kind): &(String, String, usize)| {
                (format!("%m{member}{fortran}{inner}"), format!(".m{member}{c}{c_inner}"), *kind)
            };
            leaves.extend(ty.leaves.iter().map(within));
        }
    }
    sources.types += "end type\n";
    writeln!(sources.c, "typedef struct {{ {members}}} {name};").unwrap();
    Type { fortran: format!("type({name})"), c: name, leaves }
}

/// The statements that give a variable a value, and those that check it.
#[derive(Default)]
struct Value {
    set: String,
    check: String,
    c_set: String,
    c_check: String,
}

impl Value {
    fn add(&mut self, random: &mut Rng, name: &str, ty: &Type) {
        for (path, c_path, kind) in &ty.leaves {
            let (number, other) = (random.i32(-120..120), random.i32(-99..99));
            let (value, c_value) = match SCALARS[*kind].0 {
                "logical(1)" => (format!(".{}.", number > 0), u8::from(number > 0).to_string()),
                "character" => (format!("char({})", number & 255), format!("(char){number}")),
                ty if ty.starts_with("complex") => {
                    (format!("({number}, {other})"), format!("({number} + {other} * 1.0i)"))
                }
                _ => (format!("({number})"), format!("({number})")),
            };
            let differs = if value.starts_with('.') { ".neqv." } else { "/=" };
            writeln!(self.set, "{name}{path} = {value}").unwrap();
            writeln!(self.check, "if ({name}{path} {differs} {value}) call wrong(__LINE__)").unwrap();
            writeln!(self.c_set, "{name}{c_path} = {c_value};").unwrap();
            // Unlike a comparison, a conversion makes clang rely on the caller to have widened a small integer.
            let widened = if SCALARS[*kind].0.starts_with("integer") { "widen" } else { "" };
            writeln!(self.c_check, "if ({widened}({name}{c_path}) != {c_value}) wrong(-__LINE__);").unwrap();
        }
    }
}

fn signature(random: &mut Rng, number: usize, structures: &[Type], sources: &mut Sources) {
    let any = |random: &mut Rng| match random.u8(..3) {
        0 => structures[random.usize(..structures.len())].clone(),
        _ => scalar(random),
    };
    let (result, mut given, mut returned) = (any(random), Value::default(), Value::default());
    returned.add(random, "r", &result);
    let (mut names, mut dummies, mut locals, mut parameters) =
        (Vec::new(), String::new(), String::new(), Vec::new());
    for name in (0..random.usize(1..16)).map(|position| format!("a{position}")) {
        let ty = any(random);
        given.add(random, &name, &ty);
        writeln!(dummies, "{}, value :: {name}", ty.fortran).unwrap();
        writeln!(locals, "{} :: {name}", ty.fortran).unwrap();
        parameters.push(format!("{} {name}", ty.c));
        names.push(name);
    }
    let (names, c_locals, parameters) = (names.join(", "), parameters.join("; "), parameters.join(", "));
    let Type { fortran, c, .. } = result;
    let heading = |side| format!("function {side}{number}({names}) result(r) bind(c)");
    writeln!(
        sources.interfaces,
        "{}\nimport\n{dummies}{fortran} :: r\nend function\nsubroutine from_c{number}() bind(c)\nend subroutine",
        heading("in_c")
    )
    .unwrap();
    writeln!(
        sources.procedures,
        "{}\n{dummies}{fortran} :: r\n{}{}end function\n\
         subroutine from_fortran{number}(indirect)\nprocedure(in_c{number}) :: indirect\n{locals}{fortran} :: r\n\
         {}r = in_c{number}({names})\n{}r = indirect({names})\n{}end subroutine",
        heading("in_fortran"),
        given.check,
        returned.set,
        given.set,
        returned.check,
        returned.check,
    )
    .unwrap();
    writeln!(sources.calls, "call from_fortran{number}(in_c{number})\ncall from_c{number}()").unwrap();
    writeln!(
        sources.c,
        "{c} in_c{number}({parameters}) {{ {c} r;\n{}{}return r; }}\n{c} in_fortran{number}({parameters});\n\
         void from_c{number}(void) {{ {c_locals};\n{}{c} r = in_fortran{number}({names});\n{}}}",
        given.c_check, returned.c_set, given.c_set, returned.c_check,
    )
    .unwrap();
}

fn agrees(seed: u64, compiler: &str, level: &str) {
    let (mut random, mut sources, mut structures) = (Rng::with_seed(seed), Sources::default(), Vec::new());
    for _ in 0..SIGNATURES {
        structures.push(structure(&mut random, &structures, &mut sources));
    }
    (0..SIGNATURES).for_each(|number| signature(&mut random, number, &structures, &mut sources));
    let Sources { types, interfaces, procedures, calls, c } = sources;
    let fortran = format!(
        "module signatures\nimplicit none\n{types}interface\n{interfaces}end interface\ncontains\n{procedures}\
         subroutine wrong(line) bind(c)\ninteger, value :: line\nprint *, 'wrong at line (of C, if negative)', line\n\
         error stop\nend subroutine\nend module\nuse signatures\n{calls}print '(a)', 'ok'\nend\n"
    );
    let c = format!(
        "void wrong(int); typedef _Complex float __attribute__((mode(TC))) quad_complex; \
         __attribute__((noinline)) int widen(int number) {{ return number; }} {c}"
    );
    let folder = Folder::with(&[("fortran.F90", &fortran), ("c.c", &c)]);
    folder.run(&format!("{compiler} -w -O1 -c c.c")).expect_success();
    folder.run(&format!("accc run {level} fortran.F90 c.o")).expect_ok();
}

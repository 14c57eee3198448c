//! Seeded random signatures. Each compiler gets a procedure and a caller for each, and all four pairs meet.

use std::fmt::Write;

use fastrand::Rng;

/// A type, and an elemental expression that makes one of it from the integer `#`.
const TYPES: [(&str, &str); 21] = [
    ("integer(1)", "int(#, 1)"),
    ("integer(2)", "int(-#, 2)"),
    ("integer(4)", "#"),
    ("integer(8)", "# * 2_8**40"),
    ("integer(16)", "# * 2_16**80"),
    ("logical(1)", "logical(mod(#, 3) == 0, 1)"),
    ("logical(4)", "(mod(#, 3) /= 0)"),
    ("real(4)", "# / 4.0"),
    ("real(8)", "# / 8d0"),
    ("real(10)", "# / 2.0_10"),
    ("real(16)", "# / 2.0_16"),
    ("complex(4)", "cmplx(#, -#, 4)"),
    ("complex(8)", "cmplx(#, -#, 8)"),
    ("complex(10)", "cmplx(#, -#, 10)"),
    ("complex(16)", "cmplx(#, -#, 16)"),
    ("character(3)", "word(#)"),
    ("character(3)", "word(#)"),
    ("character(3, 4)", "wide_word(#)"),
    ("type(floats)", "make_floats(#)"),
    ("type(mixed)", "make_mixed(#)"),
    ("type(large)", "make_large(#)"),
];

const COMMON: &str = "
type floats
  real :: x, y, z
end type
type mixed
  integer(2) :: i
  real(8) :: x
end type
type large
  type(mixed) :: inner(2)
  character(5) :: text
end type
interface operator(==)
  module procedure same_floats, same_mixed, same_large
end interface
contains
elemental character(3) function word(n)
  integer, intent(in) :: n
  word = 'a' // achar(65 + mod(n, 26)) // 'z'
end
elemental character(3, 4) function wide_word(n)
  integer, intent(in) :: n
  wide_word = 4_'a' // char(900 + n, 4) // 4_'z'
end
elemental type(floats) function make_floats(n)
  integer, intent(in) :: n
  make_floats = floats(n, n + 1, n + 2)
end
elemental type(mixed) function make_mixed(n)
  integer, intent(in) :: n
  make_mixed = mixed(n, -n)
end
elemental type(large) function make_large(n)
  integer, intent(in) :: n
  make_large = large([make_mixed(n), make_mixed(n + 1)], word(n))
end
elemental logical function same_floats(a, b)
  type(floats), intent(in) :: a, b
  same_floats = a%x == b%x .and. a%y == b%y .and. a%z == b%z
end
elemental logical function same_mixed(a, b)
  type(mixed), intent(in) :: a, b
  same_mixed = a%i == b%i .and. a%x == b%x
end
elemental logical function same_large(a, b)
  type(large), intent(in) :: a, b
  same_large = all(a%inner == b%inner) .and. a%text == b%text
end
";

/// The parts of a procedure and of its caller.
#[derive(Default)]
struct Parts {
    dummies: String,
    checks: String,
    changes: String,
    locals: String,
    before: String,
    actuals: Vec<String>,
    after: String,
    /// GCC 13 and 14 then disagree on where the presence of a value goes.
    has_string: bool,
}

struct Datum {
    name: String,
    ty: &'static str,
    recipe: &'static str,
    first: u32,
}

impl Datum {
    fn random(random: &mut Rng, name: String) -> Datum {
        let (ty, recipe) = random.choice(TYPES).unwrap();
        Datum { name, ty, recipe, first: random.u32(..50) }
    }

    /// Of this shape, which is empty for a scalar. The changed value is another.
    fn value(&self, shape: &str, is_changed: bool) -> String {
        let first = self.first + if is_changed { 31 } else { 0 };
        match shape {
            "" => self.recipe.replace('#', &format!("({first})")),
            _ => format!(
                "reshape({}, [{shape}])",
                self.recipe.replace('#', &format!("({first} + [1, 2, 3, 4, 5, 6])"))
            ),
        }
    }

    fn check(&self, object: &str, shape: &str, is_changed: bool) -> String {
        let equals = if self.ty.starts_with("logical") { ".eqv." } else { "==" };
        require(&format!("all([{object} {equals} {}])", self.value(shape, is_changed)))
    }

    fn is_string(&self) -> bool {
        self.ty.starts_with("character")
    }

    fn with_length(&self, length: &str) -> String {
        if self.is_string() { self.ty.replacen('3', length, 1) } else { self.ty.into() }
    }
}

fn require(condition: &str) -> String {
    format!("if (.not. ({condition})) error stop __LINE__\n")
}

/// A deferred shape, the extents, and bounds with those extents.
fn random_shape(random: &mut Rng) -> [&'static str; 3] {
    random.choice([["", "", ""], ["(:)", "3", "(-1:1)"], ["(:,:)", "3, 2", "(2:4, 0:1)"]]).unwrap()
}

fn argument(random: &mut Rng, it: &Datum, parts: &mut Parts) {
    let (Datum { name, ty, .. }, [deferred, mut shape, bounds]) = (it, random_shape(random));
    let (mut optional, assumed) =
        (random.u8(..3) == 0, it.with_length(if random.bool() { "*" } else { "3" }));
    let (mut checks, mut changes, mut actual) = (String::new(), String::new(), name.clone());
    let (mut local, mut before) = (format!("{ty} :: {name}{bounds}"), String::new());
    let mut is_changed = true;
    let dummy = match random.u8(..6) {
        0 | 1 if !it.is_string() => {
            (shape, is_changed, local) = ("", false, format!("{ty} :: {name}"));
            optional &= !parts.has_string && !ty.starts_with("type");
            format!("{ty}, value :: {name}")
        }
        0..=2 => format!("{assumed} :: {name}{bounds}"),
        3 if !shape.is_empty() => {
            let (whole, section) =
                if shape == "3" { ("(7)", "(7:1:-3)") } else { ("(5, 3)", "(::2, 3:2:-1)") };
            (local, actual) = match random.bool() {
                true => (format!("{ty} :: {name}{whole}"), format!("{name}{section}")),
                false => (
                    format!(
                        "type in_{name}\ninteger(4) :: pad\n{ty} :: it\nend type\ntype(in_{name}) :: {name}{whole}"
                    ),
                    format!("{name}{section}%it"),
                ),
            };
            checks += &require(&format!("all(shape({name}) == [{shape}])"));
            format!("{assumed} :: {name}{deferred}")
        }
        _ => {
            let holder = if random.bool() { "allocatable" } else { "pointer" };
            let is_deferred = it.is_string() && random.bool();
            let held = if is_deferred { it.with_length(":") } else { ty.to_string() };
            let spec = if is_deferred { format!("{ty} ::") } else { String::new() };
            let moved = if shape.is_empty() { String::new() } else { format!("({shape})") };
            local = format!("{held}, {holder} :: {name}{deferred}");
            before = format!("allocate({spec} {name}{bounds})\n");
            changes = format!("deallocate({name})\nallocate({spec} {name}{moved})\n");
            // gfortran's assignment resets the bounds of such strings.
            if !shape.is_empty() && !is_deferred {
                checks += &require(&format!("ubound({name}, 1) == {}", if shape == "3" { 1 } else { 4 }));
            }
            local.clone()
        }
    };
    parts.has_string |= it.is_string();
    writeln!(parts.dummies, "{dummy}").unwrap();
    if optional {
        writeln!(parts.dummies, "optional :: {name}").unwrap();
        if random.bool() {
            parts.checks += &require(&format!(".not. present({name})"));
            return;
        }
        parts.checks += &require(&format!("present({name})"));
    }
    parts.checks += &(checks + &it.check(name, shape, false));
    writeln!(parts.changes, "{changes}{name} = {}", it.value(shape, true)).unwrap();
    writeln!(parts.locals, "{local}").unwrap();
    writeln!(parts.before, "{before}{actual} = {}", it.value(shape, false)).unwrap();
    parts.after += &it.check(&actual, shape, is_changed);
    parts.actuals.push(format!("{name}={actual}"));
}

/// Gives the statement that checks `CALL`.
fn result(random: &mut Rng, it: &Datum, parts: &mut Parts) -> String {
    let ([deferred, shape, bounds], ty) = (random_shape(random), it.ty);
    let (declaration, allocation) = match random.u8(..5) {
        0 | 1 => (format!("{ty} :: r{bounds}"), String::new()),
        2 => (
            format!("{} :: r{}", it.with_length("n"), bounds.replace("4", "n + 1").replace("-1:1", "n")),
            String::new(),
        ),
        3 => (format!("{ty}, allocatable :: r{deferred}"), format!("allocate(r{bounds})\n")),
        _ => (format!("{ty}, pointer :: r{deferred}"), format!("allocate(r{bounds})\n")),
    };
    writeln!(parts.dummies, "{declaration}").unwrap();
    writeln!(parts.changes, "{allocation}r = {}", it.value(shape, false)).unwrap();
    writeln!(parts.locals, "{ty} :: r{bounds}").unwrap();
    format!("r = CALL\n{}", it.check("r", shape, false))
}

/// The procedure `SIDE_N` and `SIDE_calls_N`, which calls the procedure that it is given.
fn signature(random: &mut Rng, number: usize) -> String {
    let mut parts = Parts::default();
    let names: Vec<_> = (0..random.usize(1..9)).map(|it| format!("a{it}")).collect();
    for name in &names {
        let datum = Datum::random(random, name.clone());
        argument(random, &datum, &mut parts);
    }
    let returned = Datum::random(random, "r".into());
    let (kind, suffix, statement) = match random.u8(..4) {
        0 => ("subroutine", "", "call CALL\n".into()),
        _ => ("function", "result(r)", result(random, &returned, &mut parts)),
    };
    let Parts { dummies, checks, changes, locals, before, mut actuals, after, .. } = parts;
    actuals.push("n=3".into());
    let statement = statement.replace("CALL", &format!("given({})", actuals.join(", ")));
    format!(
        "{kind} SIDE_{number}({}, n) {suffix}\ninteger, intent(in) :: n\n{dummies}{checks}{changes}end\n\
         subroutine SIDE_calls_{number}(given)\nprocedure(SIDE_{number}) :: given\n{locals}{before}{statement}{after}end\n",
        names.join(", ")
    )
}

/// The library for gfortran, and the program for accc.
pub fn sources(seed: u64, count: usize) -> [String; 2] {
    let mut random = Rng::with_seed(seed);
    let procedures: String = (0..count).map(|number| signature(&mut random, number)).collect();
    let calls: String = (0..count)
        .map(|it| format!("call ours_calls_{it}(theirs_{it})\ncall theirs_calls_{it}(ours_{it})\ncall theirs_calls_{it}(theirs_{it})\n"))
        .collect();
    [
        format!("module library\nimplicit none{COMMON}{}end module\n", procedures.replace("SIDE", "theirs")),
        format!(
            "module user\nuse library\nimplicit none\ncontains\n{}end module\nuse user\n{calls}print '(a)', 'ok'\nend\n",
            procedures.replace("SIDE", "ours")
        ),
    ]
}

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::ast::*;
use super::{Parsed, parse_text};
use crate::diagnostic::{Code, Format};
use crate::source::{Options, preprocess};

fn parse(name: &str, text: &str) -> Parsed {
    parse_text(name, text, &Options::default())
}

fn errors(parsed: &Parsed) -> String {
    crate::diagnostic::render(&parsed.diagnostics, &parsed.sources, Format::Short)
}

#[track_caller]
fn valid(name: &str, text: &str) -> File {
    let parsed = parse(name, text);
    assert_eq!(errors(&parsed), "", "in {text}");
    parsed.file
}

fn body(statements: &str) -> Block {
    valid("a.f90", &format!("{statements}\nend")).units.remove(0).body
}

/// The tree without its spans.
#[track_caller]
fn shape(name: &str, text: &str) -> String {
    let printed = format!("{:?}", valid(name, text));
    let mut pieces: Vec<_> = printed.split("..").collect();
    pieces.iter_mut().for_each(|piece| *piece = piece.trim_matches(|c: char| c.is_ascii_digit()));
    pieces.concat()
}

fn grouped(value: &Expr) -> String {
    match &value.kind {
        ExprKind::Name(name) => name.clone(),
        ExprKind::Unary { operand, .. } => format!("(~{})", grouped(operand)),
        ExprKind::Binary { left, right, .. } => format!("({} {})", grouped(left), grouped(right)),
        ExprKind::Apply { base, .. } => format!("{}()", grouped(base)),
        ExprKind::Component { base, name } => format!("{}%{}", grouped(base), name.text),
        other => format!("{other:?}"),
    }
}

#[test]
fn operators_group_as_the_standard_says() {
    for (written, expected) in [
        ("a**b**c", "(a (b c))"),
        ("a-b-c", "((a b) c)"),
        ("-a**b", "(~(a b))"),
        ("-a*b+c", "((~(a b)) c)"),
        ("a/-b*c", "((a (~b)) c)"),
        ("a**-b*c", "((a (~b)) c)"),
        ("a+-b*c", "(a (~(b c)))"),
        (".op. a*b", "((~a) b)"),
        ("a//b//c==d", "(((a b) c) d)"),
        (".not.a==b.and.c.or.d.eqv.e", "((((~(a b)) c) d) e)"),
        ("a.cross.b+c", "(a (b c))"),
        ("-a(i)%b(j)*c", "(~(a()%b() c))"),
    ] {
        let StatementKind::Assignment { value, .. } = &body(&format!("x = {written}"))[0].kind else {
            panic!()
        };
        assert_eq!(grouped(value), expected, "{written}");
    }
}

#[test]
fn no_word_is_reserved() {
    for word in
        ["close", "type", "end", "if", "do", "data", "real", "format", "else", "call", "contains", "function"]
    {
        for statement in [format!("{word} = {word}"), format!("{word}(1) = 2"), format!("{word}%{word} = 1")]
        {
            assert!(
                matches!(body(&statement)[..], [Statement { kind: StatementKind::Assignment { .. }, .. }]),
                "{statement}"
            );
        }
    }
}

#[test]
fn other_spellings_give_the_same_tree() {
    for (usual, other) in [
        ("character :: s(2)*(n)", "character s(2)*(n)"),
        ("character(8) :: a", "character*8,a"),
        ("character(len=*, kind=1) :: a", "character(*, 1) a"),
        ("complex(kind=8) z", "complex*16 z"),
        ("endfile(5)", "end file 5"),
        ("write(*, 10) a", "print 10, a"),
        ("read(*, *) a", "read *, a"),
        ("common x", "common // x"),
        ("common /a/ x /b/ y", "common /a/x,/b/y"),
        ("x = [t :: a]", "x = (/ t :: a /)"),
        ("use m, only: operator(==)", "use :: m, only: operator( .EQ. )"),
        ("x = 1 == 2", "x = 1.eq.2"),
        ("x = 'it''s; !'", "x = \"it&\n ! comment\n &'s; !\""),
        ("close = 1; y = 2", "clo&\n&se = 1\ny = &\n\n 2;"),
        ("if (a) then\ncall f(*10)\nend if", "if (a) call f(*10)"),
        (
            "!$acc data copy(a) device_type(*)\n!$acc end data",
            "!$ACC DATA PCOPY(a), &\n!$acc& dtype(*)\n!$acc enddata",
        ),
        ("!$acc kernels loop\ndo\nend do", "!$acc kernels loop\ndo\nend do\n!$acc end kernels"),
        ("x = 1", "!$omp parallel\n!$ y = 2\nx = 1"),
    ] {
        assert_eq!(
            shape("a.f90", &format!("{usual}\nend")),
            shape("a.f90", &format!("{other}\nend")),
            "{other}"
        );
    }
}

#[test]
fn fixed_form_gives_the_same_tree_as_free_form() {
    let padded = format!("x = 'a{}b'", " ".repeat(60));
    for (free, fixed) in [
        ("do 10 e1 = 1, 2\n10 continue", "      DO10E1=1,2\n   10 CONT INUE"),
        ("do10i = 1.5", "      DO 10 I = 1.5"),
        ("real*8 d1", "      REAL*8D1"),
        ("integer i\nreal functionf(3)", "      INTEGERI\n      REAL FUNCTION F(3)"),
        ("real function f(x)", "      REALFUNCTIONF(X)"),
        ("x = 1 + 2", "\tx = 1\nC comment\n\t1 + 2"),
        ("x = 1 + 2", &format!("{:72}00000010\n     ! + 2 ! comment", "     0x = 1")),
        (&padded, "      x = 'a\n     &b'"),
        ("1 format (3h a ,i2)", "1     format (3h a ,i2)"),
        ("!$acc update self(a) async", "c$acc update self(a)\n*$acc1 async"),
    ] {
        assert_eq!(
            shape("a.f90", &format!("{free}\nend")),
            shape("a.f", &format!("{fixed}\n      end")),
            "{fixed}"
        );
    }
}

#[test]
fn a_shared_label_ends_both_loops_and_belongs_to_the_inner() {
    let statements = body("do 10 j = 1, 2\ndo 10 i = 1, 2\n10 a = 1\nb = 2");
    let [Statement { kind: StatementKind::Do(outer), .. }, _] = &statements[..] else { panic!() };
    let [Statement { kind: StatementKind::Do(inner), .. }] = &outer.body[..] else { panic!() };
    assert!(matches!(inner.body[..], [Statement { label: Some(Label { value: 10, .. }), .. }]));
}

#[test]
fn a_directive_that_ends_a_branch_stays_in_it() {
    let statements = body("if (a) then\nelse\n!$acc wait(devnum: d : queues: 1, 2) async\nend if");
    let [Statement { kind: StatementKind::If { otherwise: Some(branch), .. }, .. }] = &statements[..] else {
        panic!()
    };
    let StatementKind::Directive(wait) = &branch[0].kind else { panic!() };
    assert_eq!(
        wait.arguments.iter().map(|argument| argument.modifier).collect::<Vec<_>>(),
        [Some(Modifier::Devnum), None, None]
    );
}

#[test]
fn what_the_grammar_tolerates_is_refused() {
    for statement in [
        "foo(1)",
        "a+b = c",
        "x = a<b<c",
        "x = 1.5e+",
        "x = 1 2",
        "x = a = b",
        "if (a)",
        "x = (a)(1)",
        "x = (i, i=1,2)",
        "call f(1) g",
        "x = a .not. b",
        "print *, a,",
    ] {
        let parsed = parse("a.f90", &format!("y = 1\n{statement}\nz = 1\nend"));
        assert!(errors(&parsed).starts_with("a.f90:2:"), "{statement}: {}", errors(&parsed));
    }
}

#[test]
fn macros_expand_in_code_and_directives_only() {
    for (definitions, written, expected) in [
        ("#define N 4", "x = N + 'N' + 1_N ! N isn't /*", "x = 4 + 'N' + 1_N ! N isn't /*"),
        ("#define N 4 /* cells */", "  !$acc loop collapse(N)", "  !$acc loop collapse(4)"),
        ("#define N 4", "x = 'a&\n&N' // N", "x = 'a&\n&N' // 4"),
        ("  #  define F(a, b) a##b + \\\n #b", "F(x, y)", "xy +  \"y\""),
        ("#define F(a) a/**/_8, \"a\"", "F(1)", "1_8, \"1\""),
        ("#define F(a) (a)\n#define G F", "G(F(f(1, 2)))", "((f(1, 2)))"),
        ("#define x x+1\n#define F(a) a", "F(x)", "x+1"),
        ("#define F(a, ...) a(__VA_ARGS__)", "F(g, 1, & ! why\n & 2) __LINE__", "g(1,  2) 3"),
        (
            "#define A 2",
            "#if defined A && A*2 == 0x4 && (0 || !B) && (1 || 1/0)\nyes\n#else\nno\n#endif",
            "yes",
        ),
        ("", "#if 0\n#if 1\nno\n#else\nno\n#endif\n#elif _OPENACC > 201800\nyes\n#elif 1\nno\n#endif", "yes"),
    ] {
        let file = preprocess("a.F90", &format!("{definitions}\n{written}"), &Options::default());
        assert_eq!((file.text(false).trim_end(), file.diagnostics), (expected, Vec::new()));
    }
}

#[test]
fn spans_point_through_continuations_and_macros() {
    let parsed = parse("a.F90", "#define TWICE(v) 2*v\nx = 1 + &\n  TWICE(speed)\nend");
    let StatementKind::Assignment { value, .. } = &parsed.file.units[0].body[0].kind else { panic!() };
    let ExprKind::Binary { right: product, .. } = &value.kind else { panic!() };
    let ExprKind::Binary { right: speed, .. } = &product.kind else { panic!() };
    assert_eq!(parsed.sources.text(product.span), "TWICE(speed)");
    assert_eq!(parsed.sources.location(speed.span).to_string(), "a.F90:3:9");
}

#[test]
fn line_markers_lead_back_to_the_original() {
    let parsed = parse("generated.f90", "# 40 \"model.F90\"\nx = 1\nx = +\n#line 7\nx = +\nend");
    assert_eq!(
        errors(&parsed).lines().map(|line| line.split(": ").next().unwrap()).collect::<Vec<_>>(),
        ["model.F90:41:5", "model.F90:7:5"]
    );
}

#[test]
fn going_past_a_limit_is_one_clear_error() {
    let doubling: String = (0..40).map(|level| format!("#define M{level} M{0} M{0}\n", level + 1)).collect();
    let texts = [
        format!("x = {}1{}\nend", "(".repeat(100_000), ")".repeat(100_000)),
        format!("x = {}1\nend", "1+".repeat(20_000)),
        "do\n".repeat(10_000),
        format!("{doubling}M0"),
        format!("#define F(a) a\n{}1{}", "F(".repeat(1_000), ")".repeat(1_000)),
        format!("#if {}1\n#endif", "!".repeat(100_000)),
    ];
    let check = move || {
        for text in texts {
            let codes: Vec<_> = parse("a.F90", &text).diagnostics.iter().map(|error| error.code).collect();
            assert_eq!(codes, [Code::Limit], "{}", &text[..40]);
        }
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(check).unwrap().join().unwrap();
}

const PIECES: &[&str] = &[
    "\n",
    "\n      ",
    "\n     &",
    "\n!$acc ",
    "\n#define ",
    "\n#if ",
    "\n#endif",
    "&",
    ";",
    " ",
    "\t",
    "(",
    ")",
    "(/",
    "/)",
    "[",
    "]",
    ",",
    "::",
    ":",
    "=",
    "=>",
    "*",
    "/",
    "/*",
    "%",
    "#",
    "'",
    "\"",
    "!",
    "é",
    "1",
    "10 ",
    "1.e",
    ".and.",
    "_",
    "a",
    "a(a)",
    "defined",
    "end",
    "end ",
    "do ",
    "if",
    "then",
    "else",
    "type",
    "real",
    "character",
    "function ",
    "module ",
    "procedure",
    "contains",
    "interface",
    "data ",
    "common",
    "format",
    "print",
    "write",
    "use ",
    "operator",
    "select case",
    "case",
    "where",
    "loop ",
    "atomic ",
    "routine",
    "reduction",
    "wait",
    "include",
    "implicit ",
    "bind",
    "save",
];

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_gives_a_tree_or_located_errors(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..14)) {
        for name in ["a.f90", "a.F90", "a.F"] {
            let parsed = parse(name, &pieces.concat());
            for error in &parsed.diagnostics {
                prop_assert!(!error.span.is_nowhere(), "{}", error.message);
            }
            crate::diagnostic::render(&parsed.diagnostics, &parsed.sources, Format::Human { colour: false });
        }
    }
}

//! Ordinary sequential programs, full of dependences and aliases, whose loops are left to the compiler. Each is a
//! subroutine, so that many can share an executable, and uses the separately compiled files of `library/`.

use fastrand::Rng;

use super::program::{Node, pick};
use super::steps;

/// In the order in which they are compiled.
pub const LIBRARY: [&str; 3] = ["storage", "library", "externals"];

/// `p`, `v%p`, `window`, `same` and `shifted` are aliases of other arrays, `q` and `twin` of scalars, and `z` of an element.
const ARRAYS: [&str; 13] =
    ["a", "b", "c", "d", "e", "p", "v%p", "window", "low", "same", "shifted", "g", "h%v"];
const SCALARS: [&str; 7] = ["s", "t", "x", "y", "q", "twin", "z"];
const FUNCTIONS: [&str; 11] = [
    "from_a",
    "from_c",
    "scalars",
    "by_turn",
    "by_window",
    "square",
    "relayed",
    "from_common",
    "from_host",
    "outside_c",
    "by_list",
];
const TARGETS: [&str; 3] = ["a", "b", "d"];
/// What stays on the device throughout.
const RESIDENT: &str = "a, b, c, s, t, turn, low, d, backing, x, y";

pub fn generate(seed: u64) -> Node {
    let random = &mut Rng::with_seed(seed);
    let [p, component] = [0; 2].map(|_| pick(random, &TARGETS));
    let (q, same, twin) =
        (pick(random, &["s", "y"]), pick(random, &["c", "e", "low"]), pick(random, &["t", "x"]));
    let (window, save) = (pick(random, &["a", "b"]), pick(random, &["", "save"]));
    let open = format!(
        "subroutine seed_{seed}
use library
implicit none
integer, target :: d(0:n + 1), y
integer :: backing(0:n + 2), e(0:n + 1), shifted(0:n + 1), z, low(0:n + 1), high(0:n + 1), x, i, j
equivalence (backing(0), e(0)), (backing(1), shifted(0)), (backing(9), z)
common /pool/ low, high
!$acc declare create(/pool/)
integer, pointer :: p(:), q
integer, allocatable :: g(:), w(:)
type(view) :: v
type(box) :: h
{save}
call start(d, backing)
x = 5; y = 6; g = d; h%v = c
p => {p}; v%p => {component}; q => {q}; window => {window}
!$acc data copy(d, backing, x, y) copyin(v, v%p) attach(window)
associate (same => {same}, twin => {twin})"
    );
    let close = format!(
        "end associate
!$acc end data
!$acc update self(a, b, c, s, t, low)
print '(*(i0, 1x))', {seed}, check(a), check(b), check(c), check(d), check(backing), check(low), check(g), check(h%v), &
  check(p), check(v%p), check(window), s, t, x, y
contains
integer function from_host(i)
integer, value :: i
from_host = e(i) + x
end function
end subroutine"
    );
    let mut regions: Vec<_> = (0..random.usize(2..4)).map(|_| region(random)).collect();
    if random.bool() {
        regions.push(steps::generate(random, true));
    }
    Node { open, children: regions, close, optional: false }
}

fn region(random: &mut Rng) -> Node {
    // Few names in a region make it likely both that they meet, and that a loop can be proved independent.
    let arrays = [0; 3].map(|_| pick(random, &ARRAYS));
    let scalars = [0; 2].map(|_| pick(random, &SCALARS));
    let mut maker = Maker { random, arrays, scalars, index: "i", is_parallel: false };
    let count = maker.random.usize(1..3);
    match maker.random.usize(..10) {
        // These scalars are in no data clause, so `parallel` would give each gang a copy.
        0..2 => {
            maker.is_parallel = true;
            maker.counted("!$acc parallel loop auto copy(twin, z)\n", "i")
        }
        2 => {
            let mut steps: Vec<_> = (0..count).map(|_| maker.step()).collect();
            steps.insert(maker.random.usize(..count), maker.reallocation());
            // With separate memory, only the host can reallocate.
            Node::block(
                format!("!$acc update self({RESIDENT})\n!$acc kernels if(shares_memory())"),
                steps,
                format!(
                    "!$acc end kernels\n!$acc update device({RESIDENT})\n!$acc enter data attach(v%p, window)"
                ),
            )
        }
        _ => Node::block("!$acc kernels", (0..count).map(|_| maker.step()).collect(), "!$acc end kernels"),
    }
}

struct Maker<'a> {
    random: &'a mut Rng,
    arrays: [&'static str; 3],
    scalars: [&'static str; 2],
    index: &'static str,
    /// The region is `parallel`, not `kernels`.
    is_parallel: bool,
}

impl Maker<'_> {
    fn step(&mut self) -> Node {
        match self.random.usize(..10) {
            0 => {
                self.index = "5";
                self.statement()
            }
            1 => self.array_assignment(),
            2 => {
                let change = self.reassociation();
                Node::block("", vec![change, self.counted("", "i")], "")
            }
            3 => self.counted("!$acc loop auto\n", "i"),
            4 => Node::block("do j = 1, 2", vec![self.counted("", "i")], "end do"),
            5 => self.counted("", "turn"),
            _ => self.counted("", "i"),
        }
    }

    fn counted(&mut self, directive: &str, index: &'static str) -> Node {
        self.index = index;
        let range = pick(self.random, &["1, n", "1, n", "n, 1, -1", "1, n, 2"]);
        let body = (0..self.random.usize(1..3)).map(|_| self.statement()).collect();
        Node::block(format!("{directive}do {index} = {range}"), body, "end do")
    }

    fn array_assignment(&mut self) -> Node {
        let [to, from] = [0; 2].map(|_| pick(self.random, &self.arrays));
        let range = pick(self.random, &["0:n - 1", "1:n", "n:1:-1"]);
        // gfortran 12 misses overlap through a pointer component or an associate name.
        let is_hidden = [to, from].iter().any(|name| ["v%p", "same"].contains(name));
        let from = if is_hidden { to } else { from };
        Node::line(format!("{to}(1:n) = mod({from}({range}) + {}, 97)", pick(self.random, &self.scalars)))
    }

    fn reassociation(&mut self) -> Node {
        let target = pick(self.random, &TARGETS);
        Node::line(match self.random.usize(..4) {
            0 => format!("p => {target}"),
            1 => format!("v%p => {target}"),
            2 => "call turn_window".into(),
            _ => "call outside_turn".into(),
        })
    }

    /// Afterwards the array has every element that other statements use.
    fn reallocation(&mut self) -> Node {
        let (array, scalar) = (pick(self.random, &["g", "h%v"]), pick(self.random, &self.scalars));
        self.arrays[0] = array;
        let longer = match self.random.usize(..3) {
            0 => format!("{array} = [{array}, {scalar}]"),
            1 => format!("call append({array}, {scalar})"),
            _ => format!("{array} = [{scalar}, {}(1:n), 1, 2]", pick(self.random, &TARGETS)),
        };
        Node::line(format!(
            "{longer}\nw = {array}\ndeallocate({array})\nallocate({array}(0:size(w) - 1))\n{array} = w"
        ))
    }

    fn subscript(&mut self) -> String {
        format!("{}{}", self.index, pick(self.random, &["", "", " - 1", " + 1"]))
    }

    fn value(&mut self) -> String {
        let mut operand = || {
            let at = self.subscript();
            match self.random.usize(..9) {
                0..3 => format!("{}({at})", pick(self.random, &self.arrays)),
                3 => pick(self.random, &self.scalars).to_owned(),
                4 => format!("through(v, {at})"),
                5 => format!("{}({at}, 2)", pick(self.random, &["even", "odd"])),
                _ => format!("{}({at})", pick(self.random, &FUNCTIONS)),
            }
        };
        format!("mod({} + {}, 97)", operand(), operand())
    }

    fn statement(&mut self) -> Node {
        let (scalar, value) = (pick(self.random, &self.scalars), self.value());
        let element = format!("{}({})", pick(self.random, &self.arrays), self.index);
        Node::line(match self.random.usize(..16) {
            0 => format!("{scalar} = {value}\n{element} = {}", self.value()),
            1 => format!("{scalar} = {value}\n{element} = {scalar}"),
            2 => format!("{scalar} = {scalar} + {value}"),
            3 => format!("if ({value} > 50) {scalar} = {}", self.index),
            4 => format!("call {}({value})", pick(self.random, &["set_t", "relay_t"])),
            5 => format!(
                "call {}({}, {value})",
                pick(self.random, &["set_b", "outside_set"]),
                self.subscript()
            ),
            6 => format!("call add({element}, {value})"),
            // In a sequential loop of `kernels`, its array syntax would make hundreds of launches.
            7 if self.index == "5" || self.is_parallel => format!(
                "block\ninteger, allocatable :: list(:)\nlist = [{value}]\ncall append(list, {scalar})\n{element} = mod(sum(list), 97)\nend block"
            ),
            _ => format!("{element} = {value}"),
        })
    }
}

//! Ordinary sequential programs of two files, full of dependences and aliases, whose loops are left to the compiler.

use fastrand::Rng;

use super::program::{Node, pick};

/// Its routines read and write each kind of storage, directly, through one another and by recursion.
pub const LIBRARY: &str = "module library
implicit none
integer, parameter :: n = 70
integer, target :: a(0:n + 1), b(0:n + 1), s
integer :: c(0:n + 1), t, turn
!$acc declare create(a, b, c, s, t, turn)
type view
integer, pointer :: p(:)
end type
contains
pure integer function from_a(i)
!$acc routine seq
integer, value :: i
from_a = a(i)
end function
pure integer function from_c(i)
!$acc routine seq
integer, value :: i
from_c = c(i)
end function
pure integer function scalars(i)
!$acc routine seq
integer, value :: i
scalars = s + 2*t + i
end function
pure integer function by_turn(i)
!$acc routine seq
integer, value :: i
by_turn = turn + i
end function
pure integer function square(i)
!$acc routine seq
integer, value :: i
square = i*i
end function
pure integer function from_common(i)
!$acc routine seq
integer, value :: i
integer :: whole(0:2*n + 3)
common /pool/ whole
!$acc declare create(/pool/)
from_common = whole(i)
end function
pure integer function through(v, i)
!$acc routine seq
type(view), intent(in) :: v
integer, value :: i
through = v%p(i)
end function
pure recursive integer function even(i, depth) result(r)
!$acc routine seq
integer, value :: i, depth
r = b(i)
if (depth > 0) r = odd(i, depth - 1) + odd(i, 0)
end function
pure recursive integer function odd(i, depth) result(r)
!$acc routine seq
integer, value :: i, depth
r = 1
if (depth > 0) r = even(i, depth - 1) + even(i, 0)
end function
subroutine set_t(value)
!$acc routine seq
integer, value :: value
t = value
end subroutine
subroutine set_b(i, value)
!$acc routine seq
integer, value :: i, value
b(i) = value
end subroutine
pure subroutine add(x, value)
!$acc routine seq
integer, intent(inout) :: x
integer, value :: value
x = mod(x + value, 97)
end subroutine
end module
";

/// `p`, `v%p` and `same` are aliases of other arrays, and `q` and `twin` of scalars.
const ARRAYS: [&str; 9] = ["a", "b", "c", "d", "e", "p", "v%p", "low", "same"];
const SCALARS: [&str; 6] = ["s", "t", "x", "y", "q", "twin"];

pub fn generate(seed: u64) -> Node {
    let random = &mut Rng::with_seed(seed);
    let [p, component] = [0; 2].map(|_| pick(random, &["a", "b", "d"]));
    let (q, same, twin) =
        (pick(random, &["s", "y"]), pick(random, &["c", "e", "low"]), pick(random, &["t", "x"]));
    let open = format!(
        "program generated
use library
implicit none
integer, target :: d(0:n + 1), y
integer :: e(0:n + 1), low(0:n + 1), high(0:n + 1), x, i, j
common /pool/ low, high
!$acc declare create(/pool/)
integer, pointer :: p(:), q
type(view) :: v
a = [(mod(7*i, 23), i = 0, n + 1)]; b = a(n + 1:0:-1); c = a + b; d = mod(5*c, 31); e = d + 1; low = e + a; high = 0
s = 3; t = 4; x = 5; y = 6; turn = 7
p => {p}; v%p => {component}; q => {q}
!$acc update device(a, b, c, s, t, turn, low, high)
!$acc data copy(d, e, x, y) copyin(v, v%p)
associate (same => {same}, twin => {twin})"
    );
    let close = "end associate
!$acc end data
!$acc update self(a, b, c, s, t, low)
print '(i0)', check(a), check(b), check(c), check(d), check(e), check(low), s, t, x, y
contains
integer function check(values)
integer, intent(in) :: values(:)
check = sum([(values(j)*j, j = 1, size(values))])
end function
integer function from_host(i)
integer, value :: i
from_host = e(i) + x
end function
end program";
    let regions = (0..random.usize(2..5)).map(|_| region(random)).collect();
    Node { open, children: regions, close: close.into(), optional: false }
}

fn region(random: &mut Rng) -> Node {
    // Few names in a region make it likely both that they meet, and that a loop can be proved independent.
    let arrays = [0; 3].map(|_| pick(random, &ARRAYS));
    let scalars = [0; 2].map(|_| pick(random, &SCALARS));
    let mut maker = Maker { random, arrays, scalars, index: "i" };
    let steps = (0..maker.random.usize(1..4)).map(|_| maker.step()).collect();
    Node::block("!$acc kernels", steps, "!$acc end kernels")
}

struct Maker<'a> {
    random: &'a mut Rng,
    arrays: [&'static str; 3],
    scalars: [&'static str; 2],
    index: &'static str,
}

impl Maker<'_> {
    fn step(&mut self) -> Node {
        match self.random.usize(..8) {
            0 => {
                self.index = "5";
                self.statement()
            }
            1 => {
                let [to, from] = [0; 2].map(|_| pick(self.random, &self.arrays));
                let range = pick(self.random, &["0:n - 1", "1:n", "n:1:-1"]);
                // gfortran 12 misses overlap through a pointer component or an associate name.
                let is_hidden = to == "v%p" || [to, from].contains(&"same");
                let range = if is_hidden && from != to { "1:n" } else { range };
                Node::line(format!(
                    "{to}(1:n) = mod({from}({range}) + {}, 97)",
                    pick(self.random, &self.scalars)
                ))
            }
            _ => {
                self.index = pick(self.random, &["i", "i", "i", "turn"]);
                let body = (0..self.random.usize(1..3)).map(|_| self.statement()).collect();
                Node::block(
                    format!("do {} = {}", self.index, pick(self.random, &["1, n", "1, n", "n, 1, -1"])),
                    body,
                    "end do",
                )
            }
        }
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
                _ => {
                    let functions =
                        ["from_a", "from_c", "scalars", "by_turn", "square", "from_common", "from_host"];
                    format!("{}({at})", pick(self.random, &functions))
                }
            }
        };
        format!("mod({} + {}, 97)", operand(), operand())
    }

    fn statement(&mut self) -> Node {
        let (scalar, value) = (pick(self.random, &self.scalars), self.value());
        let element = format!("{}({})", pick(self.random, &self.arrays), self.index);
        Node::line(match self.random.usize(..12) {
            0 => format!("{scalar} = {value}\n{element} = {}", self.value()),
            1 => format!("{scalar} = {value}\n{element} = {scalar}"),
            2 => format!("{scalar} = {scalar} + {value}"),
            3 => format!("if ({value} > 50) {scalar} = {}", self.index),
            4 => format!("call set_t({value})"),
            5 => format!("call set_b({}, {value})", self.subscript()),
            6 => format!("call add({element}, {value})"),
            _ => format!("{element} = {value}"),
        })
    }
}

//! A generated program's frame: its arrays, how they are passed, and the data regions and queues around its constructs.

use fastrand::Rng;

use super::statements::Statements;
use super::steps;

/// Lines around children. Leaving out an optional node keeps the program valid and free of races.
#[derive(Clone, Default)]
pub struct Node {
    pub open: String,
    pub children: Vec<Node>,
    pub close: String,
    pub optional: bool,
}

impl Node {
    pub fn needed(line: impl Into<String>) -> Node {
        Node { open: line.into(), ..Node::default() }
    }

    pub fn line(line: impl Into<String>) -> Node {
        Node { optional: true, ..Node::needed(line) }
    }

    pub fn block(open: impl Into<String>, children: Vec<Node>, close: impl Into<String>) -> Node {
        Node { open: open.into(), children, close: close.into(), optional: true }
    }

    /// A copy without the optional node of this number, if there are that many.
    pub fn without(&self, mut number: usize) -> Option<Node> {
        let mut copy = self.clone();
        copy.remove(&mut number).then_some(copy)
    }

    fn remove(&mut self, to_pass: &mut usize) -> bool {
        for position in 0..self.children.len() {
            if self.children[position].optional {
                if *to_pass == 0 {
                    self.children.remove(position);
                    return true;
                }
                *to_pass -= 1;
            }
            if self.children[position].remove(to_pass) {
                return true;
            }
        }
        false
    }
}

impl std::fmt::Display for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.open.lines().try_for_each(|line| writeln!(f, "{line}"))?;
        self.children.iter().try_for_each(|child| child.fmt(f))?;
        self.close.lines().try_for_each(|line| writeln!(f, "{line}"))
    }
}

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

const DATA: &str = "a, b, p, q, r, s, h, bins, total, other, most, least, u";

pub fn generate(seed: u64) -> Node {
    let random = &mut Rng::with_seed(seed);
    // Every value stays a small whole number, so neither the type nor the order of a reduction can matter.
    let ty = pick(random, &["integer", "integer(8)", "real(8)"]);
    let [nx, ny, nz] = [pick(random, &[3, 33, 70, 150]), random.i32(3..9), random.i32(3..7)];
    let low = random.i32(-2..3);
    let assumed = random.bool();
    let bounds = |sizes: &[&str]| {
        let dimension = |size: &&str| if assumed { "lo:".to_owned() } else { format!("lo:{size}") };
        sizes.iter().map(dimension).collect::<Vec<_>>().join(", ")
    };
    let [cube, plane, line] = [bounds(&["nx", "ny", "nz"]), bounds(&["ny", "nz"]), bounds(&["nz"])];
    let [rows, levels] = [0; 2].map(|_| pick(random, &[":", ":", "ubound(b, DIM):1:-1"]));
    let second = format!("b({}, :, {})", rows.replace("DIM", "1"), levels.replace("DIM", "3"));
    let open = format!(
        "module work
contains
subroutine compute(a, b, p, q, r, s, h, bins, total, other, most, least, u, lo, nx, ny, nz)
implicit none
integer, intent(in) :: lo, nx, ny, nz
{ty} :: a({cube}), b({cube}), p({plane}), q({plane}), r({line}), s({line}), h(0:4), bins(0:2), total, other, most, least, u
{ty} :: x, y, z, row(lo:nx)
{ty}, parameter :: one = 1, modulus = 97
integer :: i, j, k, m, turns"
    );
    let close = format!(
        "end subroutine
end module
program generated
use work
implicit none
{ty} :: a({nx}, {ny}, {nz}), b({nx}, {ny}, {nz}), p({ny}, {nz}), q({ny}, {nz}), r({nz}), s({nz}), h(5), bins(3), total, other, most, least, u
integer :: i
a = reshape([(mod(i*7, 23), i = 1, size(a))], shape(a)); b = reshape([(mod(i*5, 31), i = 1, size(a))], shape(a))
p = a(1, :, :) + 1; q = b(2, :, :) + 2; r = p(1, :); s = q(2, :); h = 0; total = 3; most = 4; u = 5
bins = 6; other = 7; least = 90
call compute(a, {second}, p, q, r, s, h, bins, total, other, most, least, u, {low}, {}, {}, {})
print '(i0)', check([a]), check([b]), check([p]), check([q]), check(r), check(s), check([h, bins, total, other, most, least, u])
contains
integer(8) function check(values)
{ty}, intent(in) :: values(:)
check = sum([(int(values(i), 8)*(1 + mod(i, 1009)), i = 1, size(values))])
end function
end program",
        nx + low - 1,
        ny + low - 1,
        nz + low - 1
    );
    let mut children: Vec<_> = (0..random.usize(2..4)).map(|_| phase(random)).collect();
    children.push(steps::generate(random, false));
    Node { open, children, close, optional: false }
}

/// A few constructs, under one way of moving the data.
fn phase(random: &mut Rng) -> Node {
    let constructs = |random: &mut Rng, queues: &[&str]| {
        (0..random.usize(1..4)).map(|_| Statements::construct(pick(random, queues), random)).collect()
    };
    let queued = ["async(1) wait(2)", "async(2) wait(1)"];
    match random.usize(..4) {
        0 => Node::block("", constructs(random, &[""]), ""),
        1 => Node::block(format!("!$acc data copy({DATA})"), constructs(random, &[""]), "!$acc end data"),
        2 => Node::block(
            format!("!$acc data copy({DATA})"),
            constructs(random, &queued),
            "!$acc wait\n!$acc end data",
        ),
        _ => Node::block(
            format!("!$acc enter data create({DATA})\n!$acc update device({DATA}) async(1)"),
            constructs(random, &queued),
            format!("!$acc exit data copyout({DATA}) async(3) wait(1, 2)\n!$acc wait(3)"),
        ),
    }
}

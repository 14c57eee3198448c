//! A time step: a run of neighbouring regions that stencils, aliases, reductions and the host's own accesses link.

use fastrand::Rng;

use super::program::{Node, pick};

/// `shifted` is a pointer to `w4`, with other bounds.
const ARRAYS: [&str; 5] = ["w1", "w2", "w3", "w4", "shifted"];

struct Step<'a> {
    random: &'a mut Rng,
    /// Its regions are `kernels`, which may hold any dependence. The others are free of races.
    is_sequential: bool,
}

/// A `block` that needs nothing from outside, and prints its results.
pub fn generate(random: &mut Rng, is_sequential: bool) -> Node {
    let side = pick(random, &[7, 12, 19, 30]);
    let open = format!(
        "block
integer(8), allocatable, target, dimension(:, :) :: w1, w2, w3, w4
integer(8), pointer :: shifted(:, :)
integer(8) :: edge(-3:{side} + 4), scratch({side}, {side}), gathered, term
integer :: side, ii, jj, turn
side = {side}
allocate (w1(-3:side + 4, -3:side + 4))
w1 = reshape([(mod(ii*7, 23), ii = 1, size(w1))], shape(w1))
allocate (w2, w3, w4, source=w1)
w2 = mod(w1*5, 31_8); w3 = mod(w1*3, 11_8); edge = 2; gathered = 1; term = 0
shifted(-3:, {}:) => w4
do turn = 1, 2",
        random.i32(-4..-1)
    );
    let close = "end do
print '(i0)', [(sum(w1(:, jj) + 3*w2(:, jj) + 5*w3(:, jj) + 7*w4(:, jj) + w1(jj, :)), jj = -3, side + 4)], sum(edge), gathered
end block";
    let mut step = Step { random, is_sequential };
    let parts = (0..step.random.usize(3..8)).map(|_| step.part()).collect();
    Node::block(open, parts, close)
}

impl Step<'_> {
    fn part(&mut self) -> Node {
        let element = format!("{}(2, {})", pick(self.random, &ARRAYS), self.random.i32(1..7));
        match self.random.usize(..16) {
            0 => Node::line(format!("{element} = gathered")),
            1 => Node::line(format!("gathered = mod({element} + gathered, 97_8)")),
            2 => Node::block(
                format!("if (mod({element} + turn, 2_8) == 0) then"),
                vec![self.region()],
                "end if",
            ),
            3..6 => self.assignments(),
            _ => self.region(),
        }
    }

    /// An array that a region may read anywhere while it writes `target`.
    fn source(&mut self, target: usize) -> &'static str {
        let is_apart = |other: &usize| other.min(&3) != &target.min(3);
        let choices: Vec<_> = (0..ARRAYS.len()).filter(|it| self.is_sequential || is_apart(it)).collect();
        ARRAYS[pick(self.random, &choices)]
    }

    fn assignments(&mut self) -> Node {
        let mut statement = || {
            let target = self.random.usize(..ARRAYS.len());
            let [to, from, other] = [ARRAYS[target], self.source(target), self.source(target)].map(|name| {
                let [across, down] = [0; 2].map(|_| pick(self.random, &[0, 0, 0, 0, 0, -1, 1]));
                format!("{name}(1 + ({across}):side + ({across}), 1 + ({down}):side + ({down}))")
            });
            Node::line(match self.random.usize(..8) {
                0 => format!("where ({from} > 20) {to} = {other}"),
                1 => format!("gathered = mod(sum({from}), 97_8)"),
                2 => format!(
                    "scratch = {from} + 1\nwhere (scratch > 30) scratch = 5\n{to} = mod(scratch + {other}, 97_8)"
                ),
                _ => format!("{to} = mod({from} + 2*{other} + gathered, 97_8)"),
            })
        };
        let body = [statement(), statement(), statement()].into();
        Node::block("!$acc kernels copy(gathered)", body, "!$acc end kernels")
    }

    fn operand(&mut self, target: usize) -> String {
        let (name, [across, down]) = (self.source(target), [0; 2].map(|_| self.random.i32(-2..3)));
        match self.random.usize(..24) {
            0 => format!("{name}(jj, ii)"),
            1 => format!("{name}(ii, 3)"),
            2 => format!("{name}(ii, side - jj)"),
            3 => format!("{name}(ii, 1 + mod(ii*jj, side))"),
            4..10 => format!("{}(ii, jj)", ARRAYS[target]),
            10..13 => format!("{name}(merge(ii + ({across}), min(ii + 1, side), {name}(ii, jj) > 20), jj)"),
            13..16 => format!("{name}(ii, merge(jj + ({down}), max(jj - 2, 1), {name}(ii, jj) > 20))"),
            _ => format!("{name}(ii + ({across}), jj + ({down}))"),
        }
    }

    fn region(&mut self) -> Node {
        let target = self.random.usize(..ARRAYS.len());
        let (to, value) = (ARRAYS[target], [0; 2].map(|_| self.operand(target)).join(" + 2*"));
        let rows = match (self.random.usize(..12), self.random.i32(0..3), self.random.i32(-1..2)) {
            (0, first, last) => format!("side + ({last}), {first}, -1"),
            (1, first, last) => format!("{first}, side + ({last}), 2"),
            (_, first, last) => format!("{first}, side + ({last})"),
        };
        let collapse = pick(self.random, &["", "collapse(2)"]);
        let (clauses, before, body, after) = match self.random.usize(..8) {
            0 => ("reduction(+:gathered)", "", format!("gathered = gathered + mod({value}, 5_8)"), ""),
            1 => {
                ("private(term)", "term = 0", format!("term = term + {value}"), "edge(jj) = mod(term, 97_8)")
            }
            2 => (collapse, "", format!("{to}(ii, jj) = mod({value} + edge(jj + 1) + gathered, 97_8)"), ""),
            _ => (collapse, "", format!("{to}(ii, jj) = mod({value}, 97_8)"), ""),
        };
        let loops = format!("do jj = {rows}\n{before}\ndo ii = 1, side\n{body}\nend do\n{after}\nend do");
        Node::line(if self.is_sequential {
            format!("!$acc kernels\n{loops}\n!$acc end kernels")
        } else {
            format!("!$acc parallel loop {clauses}\n{loops}")
        })
    }
}

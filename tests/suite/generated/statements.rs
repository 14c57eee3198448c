//! Random compute constructs over the indices `k`, `j` and `i`, outermost first.
//!
//! `parallel` is kept free of races: an iteration writes only the elements of `r`, `p` and `a` that its indices name,
//! and reads of those only what it or an enclosing iteration owns. `kernels` may hold any dependence.

use fastrand::Rng;

use super::program::{Node, pick};

const INDICES: [&str; 3] = ["k", "j", "i"];
const LAST: [&str; 3] = ["nz", "ny", "nx"];
const SCALARS: [&str; 3] = ["x", "y", "z"];
const REDUCTIONS: [(&str, &str); 5] =
    [("+", "total"), ("+", "other"), ("max", "most"), ("min", "least"), ("+", "bins")];

pub struct Statements<'a> {
    random: &'a mut Rng,
    in_kernels: bool,
    /// The arrays of rank 1, 2 and 3 that are written, and those that are only read.
    written: [&'static str; 3],
    read: [&'static str; 3],
    /// The private scalars that hold a value here.
    readable: Vec<&'static str>,
    /// The reductions of the enclosing loops.
    reductions: Vec<(&'static str, &'static str)>,
    in_repetition: bool,
}

impl Statements<'_> {
    pub fn construct(queue: &str, random: &mut Rng) -> Node {
        let (mut written, mut read) = (["r", "p", "a"], ["s", "q", "b"]);
        (0..3).filter(|_| random.bool()).for_each(|rank| std::mem::swap(&mut written[rank], &mut read[rank]));
        let in_kernels = random.usize(..5) < 2;
        let mut maker = Statements {
            random,
            in_kernels,
            written,
            read,
            readable: Vec::new(),
            reductions: Vec::new(),
            in_repetition: false,
        };
        if in_kernels {
            let body = (0..maker.random.usize(1..4)).map(|_| maker.in_kernels_region()).collect();
            return Node::block(format!("!$acc kernels {queue}"), body, "!$acc end kernels");
        }
        let name = maker.pick(&["parallel", "parallel", "parallel", "serial"]);
        let levels = maker.pick(&[
            &["gang", "worker", "vector"][..],
            &["gang", "vector"],
            &["gang", "worker"],
            &["gang"],
        ]);
        let sizes = [
            &["", "num_gangs(1)", "num_gangs(5)"],
            &["", "num_workers(2)", "num_workers(5)"],
            &["", "vector_length(32)", "vector_length(96)"],
        ];
        let sizes =
            if name == "serial" { String::new() } else { sizes.map(|choices| maker.pick(choices)).join(" ") };
        maker.reductions = REDUCTIONS.into_iter().filter(|_| maker.random.bool()).collect();
        let open = format!("!$acc {name} {sizes} {queue} copy(bins, total, other, most, least, u)");
        Node::block(open, vec![maker.nest(0, levels)], format!("!$acc end {name}"))
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        pick(self.random, choices)
    }

    fn in_kernels_region(&mut self) -> Node {
        if self.random.bool() {
            self.reductions = REDUCTIONS.to_vec();
            return self.nest(0, &[]);
        }
        let rank = self.random.usize(..3);
        let lengths: Vec<usize> = (0..3).map(|_| self.random.usize(..3)).collect();
        let arrays = [self.written[rank], self.read[rank]];
        let [target, first, second] = [0; 3].map(|_| {
            let range = |level: usize| {
                let (skip, last) = (self.random.usize(..=lengths[level]), LAST[level]);
                let (from, to) = (format!("lo + {skip}"), format!("{last} - {}", lengths[level] - skip));
                if self.random.usize(..4) == 0 { format!("{to}:{from}:-1") } else { format!("{from}:{to}") }
            };
            let ranges: Vec<String> = (0..=rank).rev().map(range).collect();
            format!("{}({})", self.pick(&arrays), ranges.join(", "))
        });
        Node::line(match self.random.usize(..6) {
            0 => format!("where ({first} > 20) {target} = mod({second} + u, modulus)"),
            1 => format!("total = total + sum({first}*{second})"),
            2 => format!("u = mod(maxval({first}) + count({second} > 9), modulus)"),
            3 => format!("{target} = mod({first} + {}, modulus)", self.element(arrays[0], rank, 0, 0)),
            _ => format!("{target} = mod({first} + 2*{second}, modulus)"),
        })
    }

    /// An element whose first `exact` subscripts, outermost first, are the indices; `depth` loops are open.
    fn element(&mut self, array: &str, rank: usize, exact: usize, depth: usize) -> String {
        let subscript = |level: usize| {
            let (index, last) = (INDICES[level], LAST[level]);
            match self.random.usize(..8) {
                _ if level < exact => index.to_owned(),
                0 | 1 if level < depth => format!("lo + {last} - {index}"),
                2 if level < depth => format!("max(lo, {index} - 1)"),
                3..7 if level < depth => index.to_owned(),
                choice => format!("lo + {}", choice % 3),
            }
        };
        format!("{array}({})", (0..=rank).rev().map(subscript).collect::<Vec<_>>().join(", "))
    }

    fn operand(&mut self, depth: usize) -> String {
        let rank = self.random.usize(..3);
        match self.random.usize(..7) {
            0 if !self.readable.is_empty() => self.pick(&self.readable.clone()).to_owned(),
            1 => format!("(2 + {})", self.pick(&INDICES[..depth])),
            2 => "u".to_owned(),
            3 | 4 => {
                let exact = if self.in_kernels && self.random.usize(..4) == 0 { 0 } else { depth };
                self.element(self.written[rank], rank, exact, depth)
            }
            _ => self.element(self.read[rank], rank, 0, depth),
        }
    }

    fn value(&mut self, depth: usize) -> String {
        let [a, b, c] = [0; 3].map(|_| self.operand(depth));
        format!("mod(one*{a} {} {b} + {c}, modulus)", self.pick(&["+", "*"]))
    }

    /// The loop over `INDICES[level]`, which may use a leading part of `levels`.
    fn nest(&mut self, level: usize, levels: &[&str]) -> Node {
        let least = usize::from(levels.first() == Some(&"gang"));
        let (own, inner) =
            levels.split_at(if level == 2 { levels.len() } else { self.random.usize(least..=levels.len()) });
        let collapsed =
            if own.is_empty() || self.random.usize(..4) > 0 { 1 } else { self.random.usize(1..=3 - level) };
        let depth = level + collapsed;
        let scalar = SCALARS[depth - 1];
        let has_row = depth < 3 && level == 0 && !self.in_kernels && self.random.bool();

        let mut open = String::new();
        let is_unmarked = self.in_kernels || (own.is_empty() && self.random.bool());
        if !is_unmarked {
            let shape = match collapsed {
                1 => String::new(),
                _ if self.random.bool() || !inner.is_empty() => format!("collapse({collapsed})"),
                _ => format!("tile({})", ["4", "*", "2"][..collapsed].join(", ")),
            };
            let sums: String = self
                .reductions
                .iter()
                .map(|(operator, name)| format!(" reduction({operator}:{name})"))
                .collect();
            let schedule = match own {
                [] => "seq".to_owned(),
                ["gang"] if inner.is_empty() && self.random.bool() => String::new(),
                _ => own.join(" "),
            };
            open = format!(
                "!$acc loop {schedule} {shape} private({scalar}{}{}){sums}\n",
                if has_row { ", row" } else { "" },
                if level == 0 { ", turns" } else { "" }
            );
        }
        for (index, last) in INDICES.into_iter().zip(LAST).take(depth).skip(level) {
            let range = self.pick(&[
                "lo, N",
                "lo, N",
                "lo, N",
                "N, lo, -1",
                "lo + 1, N, 2",
                "N - 1, lo, -3",
                "lo, lo - 1",
            ]);
            open += &format!("do {index} = {}\n", range.replace('N', last));
        }

        let mut body = vec![Node::needed(format!("{scalar} = {}", self.value(depth)))];
        self.readable.push(scalar);
        if has_row {
            body.push(self.through_private_row(depth, inner));
        }
        body.extend((0..self.random.usize(1..4)).map(|_| self.statement(depth, inner)).collect::<Vec<_>>());
        if level == 0 && !self.in_repetition && self.random.usize(..4) == 0 {
            body.push(self.while_loop(depth, inner));
        }
        self.readable.pop();
        Node::block(open, body, "end do\n".repeat(collapsed))
    }

    /// The element that an iteration at this depth owns.
    fn own_element(&mut self, depth: usize) -> String {
        self.element(self.written[depth - 1], depth - 1, depth, depth)
    }

    /// How often it runs depends on what its body stores.
    fn while_loop(&mut self, depth: usize, levels: &[&str]) -> Node {
        self.in_repetition = true;
        let body = vec![self.statement(depth, levels), self.between_levels(depth, levels)];
        self.in_repetition = false;
        let open =
            format!("turns = 0\ndo while (turns < 3 .and. mod({}, 4*one) /= 0)", self.own_element(depth));
        Node::block(open, body, "turns = turns + 1\nend do")
    }

    /// Changes an element before and after a loop that reads it.
    fn between_levels(&mut self, depth: usize, levels: &[&str]) -> Node {
        let own = self.own_element(depth);
        let change =
            |maker: &mut Self| Node::line(format!("{own} = mod({own} + {}, modulus)", maker.value(depth)));
        let mut steps = vec![change(self)];
        if depth < 3 {
            let mut nest = self.nest(depth, levels);
            let deeper = depth + nest.close.lines().count();
            let target = self.own_element(deeper);
            nest.children.push(Node::line(format!("{target} = mod({target} + {own}, modulus)")));
            steps.extend([nest, change(self)]);
        }
        Node::block("", steps, "")
    }

    fn through_private_row(&mut self, depth: usize, levels: &[&str]) -> Node {
        let schedule = if levels.is_empty() { "seq".to_owned() } else { levels.join(" ") };
        let (scalar, value) = (SCALARS[depth - 1], self.value(depth));
        Node::line(format!(
            "!$acc loop {schedule}\ndo i = lo, nx\nrow(i) = {value} + i + 2\nend do\n{scalar} = mod(row(lo) + row(nx - 1), modulus)"
        ))
    }

    fn statement(&mut self, depth: usize, levels: &[&str]) -> Node {
        let scalar = SCALARS[depth - 1];
        match self.random.usize(..13) {
            12 => self.between_levels(depth, levels),
            0..3 if depth < 3 => self.nest(depth, levels),
            3 | 4 if depth < 3 => {
                self.readable.pop();
                let operator = self.pick(&["+", "max"]);
                self.reductions.push((operator, scalar));
                let nest = self.nest(depth, levels);
                self.reductions.pop();
                self.readable.push(scalar);
                Node::block("", vec![nest], format!("{scalar} = mod({scalar}, modulus)"))
            }
            5 => Node::block(
                format!("if ({} > 30) then", self.value(depth)),
                vec![self.statement(depth, levels)],
                "end if",
            ),
            6 if !self.in_repetition => {
                self.in_repetition = true;
                let body = vec![self.statement(depth, levels), self.statement(depth, levels)];
                self.in_repetition = false;
                Node::block("do m = 1, 2", body, "end do")
            }
            9 if depth == 2 && self.random.bool() => {
                let (row, other) = (format!("{}(:, j, k)", self.written[2]), self.read[2]);
                Node::line(format!(
                    "{row} = mod({}(nx:lo:-1, j, k) + {other}(:, lo, k) + {scalar}, modulus)",
                    self.written[2]
                ))
            }
            7 => {
                let atomic = if self.in_kernels { "" } else { "!$acc atomic\n" };
                let bin = format!("h(mod({} + 2, 5))", INDICES[depth - 1]);
                Node::line(format!("{atomic}{bin} = {bin} + {}", self.value(depth)))
            }
            0..10 if !self.reductions.is_empty() && self.random.bool() => {
                let ((operator, name), value) = (self.pick(&self.reductions.clone()), self.value(depth));
                let name = if name == "bins" {
                    format!("bins(mod({} + 2, 3))", INDICES[depth - 1])
                } else {
                    name.to_owned()
                };
                Node::line(if operator == "+" {
                    format!("{name} = {name} + {value}")
                } else {
                    format!("{name} = {operator}({name}, {value})")
                })
            }
            8 => Node::line(format!(
                "{} = {}",
                if self.in_kernels && self.random.bool() { "u" } else { scalar },
                self.value(depth)
            )),
            _ => Node::line(format!("{} = {}", self.own_element(depth), self.value(depth))),
        }
    }
}

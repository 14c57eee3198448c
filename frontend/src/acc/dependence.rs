//! Proving that the iterations of a loop are independent. What cannot be proved stays sequential.

use std::collections::{HashMap, HashSet};

use super::Analysis;
use super::access::{Access, Accesses, Mode};
use super::polynomial::{Meaning, Polynomial};
use super::privatise::Role;
use super::structure::{as_loop_mut, jump_out, path_key, rewrite};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::tree::acc::{Construct, Order};
use crate::tree::*;

/// The subscripts of one loop's references, as functions of its index.
pub(super) struct Subscripts<'a> {
    program: &'a Program,
    control: LoopControl,
    varying: HashSet<VarId>,
    /// Integers that each iteration sets once, before it reads them; with the indices of the loops around that.
    definitions: HashMap<VarId, (ExprId, Vec<LoopControl>)>,
}

/// A loop whose bounds are unknown is taken to have at least this many iterations.
const LIKELY_TRIPS: i64 = 5;

/// The lowest and the highest value.
type Interval = (Polynomial, Polynomial);

impl Analysis<'_> {
    /// Settles every `auto` loop.
    pub(super) fn prove(&mut self, block: &mut Block) {
        rewrite(block, &mut |statement| {
            let span = statement.span;
            let Some(construct) = as_loop_mut(statement).filter(|it| it.clauses.order == Some(Order::Auto))
            else {
                return;
            };
            let obstacle = self.obstacle(construct, span);
            construct.clauses.order = Some(if obstacle.is_some() { Order::Seq } else { Order::Independent });
            self.diagnostics.extend(obstacle);
        });
    }

    /// A remark on why the loop must stay sequential.
    pub(super) fn obstacle(&self, construct: &Construct, span: Span) -> Option<Diagnostic> {
        let remark = |reason: String| Diagnostic::remark(span, format!("loop stays sequential: {reason}"));
        let nest = construct.nest();
        let Some(innermost) = nest.last() else { return Some(remark("it has no trip count".into())) };
        if let Some(jump) = jump_out(&innermost.body, Some(innermost.id)) {
            return Some(remark("it can end early".into()).with_label(jump.span, "here"));
        }
        let accesses = self.iteration_accesses(construct);
        if let Some((at, what)) = accesses.opaque {
            return Some(remark(format!("it contains {what}")).with_label(at, "here"));
        }
        let roles = self.roles(construct, &accesses);
        let carried = roles.iter().find(|(_, role)| matches!(role, Role::Carried | Role::SometimesKept));
        if let Some(&(variable, role)) = carried {
            let name = &self.program[variable].name;
            let write = accesses.of(variable).find(|it| it.changes())?;
            let read =
                accesses.of(variable).find(|it| it.mode == Mode::Read).filter(|_| role == Role::Carried);
            return Some(match read {
                Some(read) => remark(format!("`{name}` carries a value from one iteration to the next"))
                    .with_label(read.span, "read here")
                    .with_label(write.span, "written here"),
                None => remark(format!(
                    "not every iteration sets `{name}`, and its last value may be used afterwards"
                ))
                .with_label(write.span, "written here"),
            });
        }
        let own: HashSet<_> = roles.iter().map(|&(variable, _)| variable).collect();
        let (write, other) =
            (0..nest.len()).find_map(|level| self.conflict(construct, level, &accesses, &own))?;
        let describe =
            |access: &Access| access.expr.map_or(&*self.program[access.variable].name, |it| self.text(it));
        let verb = if other.changes() { "write" } else { "read" };
        let reason = if write.variable == other.variable {
            format!(
                "one iteration may write `{}` where another may {verb} `{}`",
                describe(write),
                describe(other)
            )
        } else {
            format!("`{}` and `{}` may be the same memory", describe(write), describe(other))
        };
        let remark = remark(reason).with_label(write.span, "written here");
        let remark = match other.span == write.span {
            true => remark,
            false => remark.with_label(other.span, if other.changes() { "and here" } else { "read here" }),
        };
        Some(remark.with_help("if the iterations are independent, say so with `!$acc loop independent`"))
    }

    /// A write and another reference that different iterations of the nest's loop `level` may have in common.
    fn conflict<'a>(
        &self,
        construct: &Construct,
        level: usize,
        accesses: &'a Accesses,
        own: &HashSet<VarId>,
    ) -> Option<(&'a Access, &'a Access)> {
        let subscripts = self.subscripts(construct, level, accesses);
        let deeper: Vec<_> = construct.nest()[level + 1..].iter().map(|it| it.control).collect();
        let data = accesses.list.iter().filter(|it| it.mode != Mode::Inquire || it.descriptor);
        let data: Vec<_> = data.map(|access| (access, self.path(access))).collect();
        let moved: HashSet<_> =
            accesses.list.iter().filter(|it| it.mode == Mode::Associate).map(|it| it.variable).collect();
        for (write, written) in data.iter().filter(|(access, _)| access.changes()) {
            for (other, reached) in &data {
                let alike = write.variable == other.variable;
                let harmless = (write.atomic && other.atomic)
                    || (alike && own.contains(&write.variable) && !written.through_pointer)
                    || !self.may_overlap(written, reached)
                    || (alike
                        && !moved.contains(&write.variable)
                        && subscripts.separate(write, other, &deeper));
                if !harmless {
                    return Some((write, other));
                }
            }
        }
        None
    }

    pub(super) fn subscripts(
        &self,
        construct: &Construct,
        level: usize,
        accesses: &Accesses,
    ) -> Subscripts<'_> {
        let program = &*self.program;
        let read_first = self.read_first(construct.iteration());
        let mut definitions = HashMap::new();
        walk_statements(construct.iteration(), &mut |statement| {
            if let StmtKind::Assign { target, value } = statement.kind
                && let Some(variable) = program.whole_variable(target)
                && matches!((program[target].ty, program[target].rank), (Type::Integer(4 | 8), 0))
                && !read_first.contains(&variable)
                && let [write] = accesses.of(variable).filter(|it| it.changes()).collect::<Vec<_>>()[..]
            {
                definitions.insert(variable, (value, write.loops.clone()));
            }
        });
        let mut varying = accesses.varying();
        // The nest's outer indices are fixed while one of its loops is judged.
        construct.indices()[..level].iter().for_each(|index| _ = varying.remove(index));
        Subscripts { program, control: construct.nest()[level].control, varying, definitions }
    }
}

impl Subscripts<'_> {
    pub fn polynomial(&self, expr: ExprId, loops: &[LoopControl]) -> Option<Polynomial> {
        let encloses = |outer: &[LoopControl]| {
            outer
                .iter()
                .all(|it| loops.iter().any(|own| own.start == it.start && own.variable == it.variable))
        };
        Polynomial::of(self.program, expr, &|variable| match self.definitions.get(&variable) {
            _ if variable == self.control.variable || loops.iter().any(|it| it.variable == variable) => {
                Meaning::Index
            }
            Some((value, around)) if encloses(around) => Meaning::Defined(*value),
            _ if self.varying.contains(&variable) => Meaning::Unknown,
            _ => Meaning::Invariant,
        })
    }

    /// Whether two references to one variable never meet in different iterations.
    fn separate(&self, first: &Access, second: &Access, deeper: &[LoopControl]) -> bool {
        let steps = |access: &Access| Some(&self.program.designator(access.expr?)?.steps);
        let (Some(ours), Some(theirs)) = (steps(first), steps(second)) else { return false };
        // Beyond a pointer, only subscripts into one and the same target tell anything.
        let is_pointer = |step: &Step| matches!(*step, Step::Component { of, index } if self.program[of].components[index].pointer);
        let start =
            ours.iter().rposition(is_pointer).max(theirs.iter().rposition(is_pointer)).map_or(0, |it| it + 1);
        let prefix = |steps: &[Step]| Some(path_key(self.program, first.variable, steps.get(..start)?));
        let fixed = |step: &Step| match step {
            Step::Element(indices) => {
                indices.iter().all(|&it| self.polynomial(it, &[]).is_some_and(|it| self.is_fixed(&it)))
            }
            other => matches!(other, Step::Component { .. }),
        };
        if prefix(ours) != prefix(theirs) || !ours[..start].iter().all(fixed) {
            return false;
        }
        let usable =
            |access: &Access, steps: &[Step]| steps.len() - usize::from(access.onwards && !steps.is_empty());
        let end = usable(first, ours).min(usable(second, theirs));
        let loops = [first, second].map(|access| [deeper, &access.loops].concat());
        (start..end).any(|position| {
            let pairs = dimensions(&ours[position]).into_iter().zip(dimensions(&theirs[position]));
            pairs.into_iter().any(|(a, b)| self.apart(a, &loops[0], b, &loops[1]).unwrap_or(false))
        })
    }

    fn is_fixed(&self, polynomial: &Polynomial) -> bool {
        polynomial
            .split(self.control.variable)
            .is_some_and(|(coefficient, _)| coefficient.as_number() == Some(0))
    }

    fn apart(
        &self,
        first: Subscript,
        ours: &[LoopControl],
        second: Subscript,
        theirs: &[LoopControl],
    ) -> Option<bool> {
        let (a, b) = (self.interval(first, ours)?, self.interval(second, theirs)?);
        let index = self.control.variable;
        let parts = [&a.0, &a.1, &b.0, &b.1].map(|bound| bound.split(index));
        let [Some(a_low), Some(a_high), Some(b_low), Some(b_high)] = parts else { return None };
        let below = |low: &Polynomial, high: &Polynomial| {
            low.plus(-1, high).and_then(|it| it.as_number()).is_some_and(|it| it < 0)
        };
        if [&a_high.0, &b_low.0, &b_high.0].iter().all(|&coefficient| *coefficient == a_low.0) {
            // Both move by `advance` or more from one iteration to another.
            let step = self.program.integer(self.control.step).unwrap_or(1);
            let advance = a_low.0.times(&Polynomial::number(step))?;
            let gaps = [a_high.1.plus(-1, &b_low.1)?, b_high.1.plus(-1, &a_low.1)?];
            for advance in [Polynomial::default().plus(-1, &advance)?, advance.clone()] {
                if gaps.iter().all(|gap| below(gap, &advance)) {
                    return Some(true);
                }
            }
            if let (Some(advance @ (..-1 | 2..)), Some(gap), Some(back)) =
                (advance.as_number(), gaps[0].as_number(), gaps[1].as_number())
                && gap.checked_neg() == Some(back)
                && gap % advance != 0
            {
                return Some(true);
            }
        }
        let (a, b) = (self.over(a, self.control, &[])?, self.over(b, self.control, &[])?);
        Some(below(&a.1, &b.0) || below(&b.1, &a.0))
    }

    /// The values that a subscript takes during one iteration.
    fn interval(&self, subscript: Subscript, loops: &[LoopControl]) -> Option<Interval> {
        let (low, high) = match subscript {
            Subscript::Index(index) => (index, index),
            Subscript::Range { lower, upper, stride } => {
                match stride.map_or(Some(1), |it| self.program.integer(it))? {
                    0.. => (lower?, upper?),
                    _ => (upper?, lower?),
                }
            }
            Subscript::Vector(_) => return None,
        };
        let interval = (self.polynomial(low, loops)?, self.polynomial(high, loops)?);
        (0..loops.len())
            .rev()
            .try_fold(interval, |interval, level| self.over(interval, loops[level], &loops[..level]))
    }

    /// Widens an interval to all the values of a loop's index.
    fn over(&self, (low, high): Interval, control: LoopControl, outer: &[LoopControl]) -> Option<Interval> {
        let extreme = |bound: Polynomial, highest: bool| {
            let (coefficient, rest) = bound.split(control.variable)?;
            let slope = coefficient.as_number()?;
            if slope == 0 {
                return Some(rest);
            }
            let rising = (slope > 0) == (self.program.integer(control.step)? > 0);
            rest.plus(
                slope,
                &self.polynomial(if rising == highest { control.end } else { control.start }, outer)?,
            )
        };
        Some((extreme(low, false)?, extreme(high, true)?))
    }

    /// How two references, which lie in the same inner loops, are certain to reach one element in different iterations.
    pub fn meeting(&self, write: &Access, read: &Access, deeper: &[LoopControl]) -> Option<Meeting> {
        let element = |access: &Access| match &self.program.designator(access.expr?)?.steps[..] {
            [Step::Element(indices)] if !access.onwards => Some(indices),
            _ => None,
        };
        let inner = [deeper, &write.loops].concat();
        let is_steady = |bound| self.polynomial(bound, &[]).is_some_and(|it| self.is_fixed(&it));
        if !write.loops.iter().map(|it| it.start).eq(read.loops.iter().map(|it| it.start))
            || !inner.iter().all(|it| [it.start, it.end, it.step].into_iter().all(is_steady))
        {
            return None;
        }
        let step = self.program.integer(self.control.step)?;
        let mut distances = HashSet::new();
        for (&ours, &theirs) in element(write)?.iter().zip(element(read)?) {
            let ours = self.polynomial(ours, &inner)?;
            let gap = ours.plus(-1, &self.polynomial(theirs, &inner)?)?.as_number()?;
            match ours.split(self.control.variable)?.0.as_number()?.checked_mul(step)? {
                0 if gap == 0 => {}
                advance if gap.checked_rem(advance)? == 0 => _ = distances.insert(gap / advance),
                _ => return None,
            }
        }
        let bounds = self.program.integer(self.control.start).zip(self.program.integer(self.control.end));
        let trips = bounds.and_then(|(start, end)| trip_count(start, end, step)).unwrap_or(LIKELY_TRIPS);
        match Vec::from_iter(distances)[..] {
            [] if trips > 1 => Some(Meeting::Always),
            [distance] if (1..trips).contains(&distance.saturating_abs()) => Some(Meeting::AtADistance),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meeting {
    /// Every iteration reaches the same elements.
    Always,
    AtADistance,
}

pub(super) fn dimensions(step: &Step) -> Vec<Subscript> {
    match step {
        Step::Element(indices) => indices.iter().map(|&index| Subscript::Index(index)).collect(),
        Step::Section(subscripts) => subscripts.clone(),
        _ => Vec::new(),
    }
}

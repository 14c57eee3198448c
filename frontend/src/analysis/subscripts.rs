//! Whether references in different iterations of a loop can meet, by their subscripts.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::access::{Access, Accesses, Survey};
use super::liveness::Flow;
use super::polynomial::{Meaning, Polynomial};
use super::spelling::path_key;
use crate::tree::acc::Construct;
use crate::tree::*;

/// The subscripts of one loop's references, as functions of its index.
pub(crate) struct Subscripts<'a> {
    program: &'a Program,
    control: LoopControl,
    varying: HashSet<VarId>,
    /// Integers that each iteration sets once, before it reads them; with the indices of the loops around that.
    definitions: HashMap<VarId, (ExprId, Vec<LoopControl>)>,
    known: RefCell<HashMap<ExprId, Option<Polynomial>>>,
}

/// A loop whose bounds are unknown is taken to have at least this many iterations.
const LIKELY_TRIPS: i64 = 5;

/// The lowest and the highest value.
type Interval = (Polynomial, Polynomial);

impl<'a> Subscripts<'a> {
    /// Of the nest's loop `level`, whose iteration makes `accesses`.
    pub fn new(survey: Survey<'a>, construct: &Construct, level: usize, accesses: &Accesses) -> Self {
        let program = survey.program;
        let read_first = Flow::read_first(survey, construct.iteration());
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
        Subscripts {
            program,
            control: construct.nest()[level].control,
            varying,
            definitions,
            known: RefCell::default(),
        }
    }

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
            Some((value, around)) if encloses(around) => self.definition(*value, around),
            _ if self.varying.contains(&variable) => Meaning::Unknown,
            _ => Meaning::Invariant,
        })
    }

    /// Each is worked out once, since one may be made of the two before it.
    fn definition(&self, value: ExprId, around: &[LoopControl]) -> Meaning {
        let known = self.known.borrow().get(&value).cloned();
        let polynomial = known.unwrap_or_else(|| self.polynomial(value, around));
        self.known.borrow_mut().insert(value, polynomial.clone());
        polynomial.map_or(Meaning::Unknown, Meaning::Defined)
    }

    /// Whether two references to one variable never meet in different iterations.
    pub fn separate(&self, first: &Access, second: &Access, deeper: &[LoopControl]) -> bool {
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
pub(crate) enum Meeting {
    /// Every iteration reaches the same elements.
    Always,
    AtADistance,
}

pub(crate) fn dimensions(step: &Step) -> Vec<Subscript> {
    match step {
        Step::Element(indices) => indices.iter().map(|&index| Subscript::Index(index)).collect(),
        Step::Section(subscripts) => subscripts.clone(),
        _ => Vec::new(),
    }
}

//! The host bytes that a variable or subarray occupies.

use std::fmt;
use std::ops::Range;

use accc_abi::{DataClause, Dimension};
use smallvec::SmallVec;

use crate::records::{Text, list};

#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub(crate) name: Text,
    /// The address of element 0 of every dimension.
    pub(crate) base: usize,
    pub(crate) element_bytes: usize,
    pub(crate) dimensions: SmallVec<[Dimension; 3]>,
}

/// `rows` runs of `width` bytes, `pitch` bytes apart: what a GPU copies in one call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Plane {
    pub(crate) start: usize,
    pub(crate) width: usize,
    pub(crate) rows: usize,
    pub(crate) pitch: usize,
}

impl Plane {
    pub(crate) fn contiguous(bytes: Range<usize>) -> Self {
        Self { start: bytes.start, width: bytes.len(), rows: 1, pitch: bytes.len() }
    }

    pub(crate) fn bytes(self) -> usize {
        self.width * self.rows
    }

    pub(crate) fn end(self) -> usize {
        self.start + (self.rows - 1) * self.pitch + self.width
    }

    /// From the lowest byte of the planes to the highest.
    pub(crate) fn span(planes: &[Self]) -> Option<Range<usize>> {
        Some(planes.iter().map(|plane| plane.start).min()?..planes.iter().map(|plane| plane.end()).max()?)
    }

    pub(crate) fn runs(self) -> impl Iterator<Item = Range<usize>> {
        (0..self.rows).map(move |row| self.start + row * self.pitch).map(move |at| at..at + self.width)
    }
}

#[derive(Clone, Copy)]
struct Step {
    count: usize,
    stride: usize,
}

/// A section's bytes in rising order of address, whatever the order of its elements.
struct Layout {
    start: usize,
    width: usize,
    /// By rising stride.
    steps: SmallVec<[Step; 3]>,
}

impl Section {
    pub(crate) fn of(clause: &DataClause) -> Self {
        let rank = if clause.base.is_null() { 0 } else { clause.rank };
        Self {
            name: Text::new(clause.name),
            base: clause.base as usize,
            element_bytes: clause.element_bytes.max(0) as usize,
            dimensions: SmallVec::from_slice(list(clause.dimensions, rank)),
        }
    }

    pub(crate) fn bytes(name: Text, start: usize, bytes: usize) -> Self {
        Self { name, base: start, element_bytes: bytes, dimensions: SmallVec::new() }
    }

    /// `count` adjacent elements.
    pub(crate) fn row(name: Text, start: usize, element_bytes: usize, count: i64) -> Self {
        let dimension = Dimension { first: 0, count, stride: element_bytes as i64, lower_bound: 1 };
        Self { dimensions: SmallVec::from_slice(&[dimension]), ..Self::bytes(name, start, element_bytes) }
    }

    /// The address of the first element in Fortran's order, even if there is none.
    pub(crate) fn first_element(&self) -> usize {
        let offset = |dimension: &Dimension| dimension.first.wrapping_mul(dimension.stride) as isize;
        self.dimensions.iter().map(offset).fold(self.base, usize::wrapping_add_signed)
    }

    /// From the lowest byte to the highest; `None` if there are none.
    pub(crate) fn span(&self) -> Option<Range<usize>> {
        if self.base == 0 || self.element_bytes == 0 {
            return None;
        }
        let first = self.first_element();
        let mut span = first..first.saturating_add(self.element_bytes);
        for dimension in &self.dimensions {
            if dimension.count <= 0 {
                return None;
            }
            let reach = (dimension.count - 1).saturating_mul(dimension.stride) as isize;
            let moved = if reach < 0 { &mut span.start } else { &mut span.end };
            *moved = moved.saturating_add_signed(reach);
        }
        Some(span)
    }

    fn layout(&self) -> Option<Layout> {
        let mut layout =
            Layout { start: self.span()?.start, width: self.element_bytes, steps: SmallVec::new() };
        let mut steps: SmallVec<[Step; 3]> = (self.dimensions.iter())
            .filter(|dimension| dimension.count > 1 && dimension.stride != 0)
            .map(|it| Step { count: it.count as usize, stride: it.stride.unsigned_abs() as usize })
            .collect();
        steps.sort_unstable_by_key(|step| step.stride);
        for step in steps {
            match layout.steps.last_mut() {
                None if step.stride <= layout.width => layout.width += (step.count - 1) * step.stride,
                Some(inner) if inner.stride * inner.count == step.stride => inner.count *= step.count,
                _ => layout.steps.push(step),
            }
        }
        Some(layout)
    }

    pub(crate) fn has_gaps(&self) -> bool {
        self.layout().is_some_and(|layout| !layout.steps.is_empty())
    }

    /// Whether the byte belongs to one of its elements.
    pub(crate) fn holds(&self, address: usize) -> bool {
        fn reaches(steps: &[Step], width: usize, offset: usize) -> bool {
            let Some((outer, inner)) = steps.split_last() else { return offset < width };
            let inner_span = width + inner.iter().map(|step| (step.count - 1) * step.stride).sum::<usize>();
            let candidates = (0..=(offset / outer.stride).min(outer.count - 1)).rev();
            (candidates.map(|index| offset - index * outer.stride))
                .take_while(|&rest| rest < inner_span)
                .any(|rest| reaches(inner, width, rest))
        }
        self.layout()
            .is_some_and(|it| address >= it.start && reaches(&it.steps, it.width, address - it.start))
    }

    /// Exactly its elements, in as few planes as their strides allow.
    pub(crate) fn planes(&self) -> Vec<Plane> {
        let Some(Layout { start, width, steps }) = self.layout() else { return Vec::new() };
        let Some((rows, outer)) = steps.split_first() else {
            return vec![Plane::contiguous(start..start + width)];
        };
        let first = Plane { start, width, rows: rows.count, pitch: rows.stride };
        outer.iter().fold(vec![first], |planes, step| {
            let shifts = (0..step.count).map(|index| index * step.stride);
            shifts
                .flat_map(|shift| planes.iter().map(move |&it| Plane { start: it.start + shift, ..it }))
                .collect()
        })
    }

    /// The name without the subscripts of its subarray.
    pub(crate) fn variable(&self) -> String {
        let name = self.name.read();
        let mut depth = 0;
        let opening = name.rfind(|character| {
            depth += i32::from(character == ')') - i32::from(character == '(');
            depth == 0
        });
        match opening {
            Some(at) if name.ends_with(')') && !self.dimensions.is_empty() => name[..at].to_owned(),
            _ => name.into_owned(),
        }
    }
}

/// `a(1:10,3:4), 160 bytes`.
impl fmt::Display for Section {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.variable())?;
        let mut bytes = self.element_bytes;
        for (index, dimension) in self.dimensions.iter().enumerate() {
            let low = dimension.lower_bound.wrapping_add(dimension.first);
            let high = low.wrapping_add(dimension.count - 1);
            write!(formatter, "{}{low}:{high}", if index == 0 { '(' } else { ',' })?;
            bytes = bytes.saturating_mul(dimension.count.max(0) as usize);
        }
        write!(formatter, "{}, {bytes} bytes", if self.dimensions.is_empty() { "" } else { ")" })
    }
}

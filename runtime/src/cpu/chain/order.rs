//! In which order the rows of a chain's launches may run, and on which thread. It is arithmetic on addresses only.
//!
//! Each thread takes a band of rows. In its band it runs all launches side by side, each lagging as far behind as its
//! dependences need, and each over fewer rows if it depends on a neighbouring band. The seams that are left come last.

use std::ops::{Range, RangeInclusive};

use accc_abi::chain::Touch;

/// The launches of a chain so far.
pub(crate) struct Order {
    workers: usize,
    launches: Vec<Rows>,
    /// What one row of all launches touches.
    row_bytes: i64,
}

struct Rows {
    count: i64,
    /// Each with all the bytes that it covers.
    touches: Vec<(Touch, Range<i64>)>,
    lag: i64,
    /// Between each two bands, the rows that depend on both.
    seams: Vec<Range<i64>>,
}

/// When a chain is no longer worth extending.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// Of the rows between the first launch's place and the last one's.
    pub(crate) window_bytes: i64,
    /// The seams may take one of so many rows.
    pub(crate) rows_per_seam_row: i64,
}

/// Some rows of a launch.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) launch: usize,
    pub(crate) rows: Range<i64>,
}

/// Each worker's steps. One phase ends before the next begins.
pub(crate) type Phase = Vec<Vec<Step>>;

fn overlap(first: &Range<i64>, second: &Range<i64>) -> bool {
    first.start < second.end && second.start < first.end
}

fn cover(touch: &Touch, rows: i64) -> Range<i64> {
    let travel = touch.step.saturating_mul(rows - 1);
    touch.low.saturating_add(travel.min(0))..touch.high.saturating_add(travel.max(0))
}

/// Row `r` of `later` meets at most these rows of `earlier`, counted from `r`. None if they do not keep in step.
fn distances(earlier: &Touch, later: &Touch) -> Option<RangeInclusive<i64>> {
    let step = Some(later.step).filter(|&step| step > 0 && step == earlier.step)?;
    // The descriptor of an array that a kernel does not reach may hold anything.
    let rows = |from: i64, to: i64| {
        Some(to.checked_sub(from)?.div_euclid(step)).filter(|rows| rows.unsigned_abs() < 1 << 48)
    };
    Some(rows(earlier.high, later.low)? + 1..=rows(earlier.low, later.high.checked_sub(1)?)?)
}

/// The bytes by which these touches move with each row, with each array counted once.
fn new_row_bytes<'a>(
    known: impl Iterator<Item = &'a (Touch, Range<i64>)> + Clone,
    touches: &[(Touch, Range<i64>)],
) -> i64 {
    let is_new = |&(position, (_, bytes)): &(usize, &(Touch, Range<i64>))| {
        !known.clone().any(|it| overlap(&it.1, bytes))
            && !touches[..position].iter().any(|it| overlap(&it.1, bytes))
    };
    touches
        .iter()
        .enumerate()
        .filter(is_new)
        .map(|(_, (touch, _))| touch.step.abs())
        .fold(0, i64::saturating_add)
}

impl Order {
    pub(crate) fn new(workers: usize) -> Order {
        Order { workers, launches: Vec::new(), row_bytes: 0 }
    }

    pub(crate) fn workers(&self) -> usize {
        self.workers
    }

    pub(crate) fn row_bytes(&self) -> i64 {
        self.row_bytes
    }

    fn touches(&self) -> impl Iterator<Item = &(Touch, Range<i64>)> + Clone {
        self.launches.iter().flat_map(|launch| &launch.touches)
    }

    /// Whether it matters if the host uses these bytes before the chain runs.
    pub(crate) fn conflicts_with(&self, bytes: Range<i64>, writes: bool) -> bool {
        self.touches().any(|(touch, covered)| (writes || touch.writes != 0) && overlap(covered, &bytes))
    }

    /// Adds a launch of at least one row, if it can follow the others row by row and gains by that.
    pub(crate) fn append(&mut self, count: i64, touches: &[Touch], limits: Limits) -> bool {
        let touches: Vec<_> = touches.iter().map(|touch| (*touch, cover(touch, count))).collect();
        let row_bytes = self.row_bytes.saturating_add(new_row_bytes(self.touches(), &touches));
        let Some(rows) = self.place(count, touches) else { return false };
        let lags = || self.launches.iter().chain([&rows]).map(|launch| launch.lag);
        let depth = lags().max().unwrap_or(0) - lags().min().unwrap_or(0) + 1;
        let in_seams: i64 = rows.seams.iter().map(|seam| seam.end - seam.start).sum();
        // A launch of few rows is better shared out by its iterations.
        let is_divisible = (in_seams + self.workers as i64).saturating_mul(limits.rows_per_seam_row) <= count;
        let fits = is_divisible && depth.saturating_mul(row_bytes) <= limits.window_bytes;
        if fits {
            self.row_bytes = row_bytes;
            self.launches.push(rows);
        }
        fits
    }

    fn place(&self, count: i64, touches: Vec<(Touch, Range<i64>)>) -> Option<Rows> {
        let first = self.launches.first().map_or(count, |first| first.count);
        let (mut placed, mut shares_data) = (None::<(i64, Vec<Range<i64>>)>, self.launches.is_empty());
        for earlier in &self.launches {
            for ((theirs, covered), (ours, bytes)) in
                earlier.touches.iter().flat_map(|theirs| touches.iter().map(move |ours| (theirs, ours)))
            {
                if !overlap(covered, bytes) {
                    continue;
                }
                shares_data |= ours.step != 0;
                if theirs.writes == 0 && ours.writes == 0 {
                    continue;
                }
                let (nearest, farthest) = distances(theirs, ours)?.into_inner();
                if nearest > farthest {
                    continue;
                }
                let seams = earlier.seams.iter().map(|seam| seam.start - farthest..seam.end - nearest);
                let (lag, known) = placed.get_or_insert_with(|| (i64::MIN, seams.clone().collect()));
                *lag = (earlier.lag + farthest).max(*lag);
                for (known, seam) in known.iter_mut().zip(seams) {
                    *known = known.start.min(seam.start)..known.end.max(seam.end);
                }
            }
        }
        let border = |band| (i128::from(count) * band as i128 / self.workers as i128) as i64;
        let (lag, seams) =
            placed.unwrap_or_else(|| (0, (1..self.workers).map(|it| border(it)..border(it)).collect()));
        let is_in_step = (count - first).abs().max(lag.abs()) <= first / 4 + 4;
        (shares_data && is_in_step).then_some(Rows { count, touches, lag, seams })
    }

    /// The first launch advances by `stride` rows at a time.
    pub(crate) fn phases(&self, stride: i64) -> Vec<Phase> {
        let bands = (0..self.workers).map(|worker| self.sweep(worker, stride)).collect();
        let seams = self.launches.iter().enumerate().map(|(launch, rows)| self.seams(launch, rows));
        std::iter::once(bands)
            .chain(seams.filter(|phase| phase.iter().any(|steps| !steps.is_empty())))
            .collect()
    }

    fn sweep(&self, worker: usize, stride: i64) -> Vec<Step> {
        let mut left: Vec<_> = self.launches.iter().map(|rows| rows.band(worker)).collect();
        let starts = self.launches.iter().zip(&left).map(|(rows, band)| band.start + rows.lag);
        let (mut front, mut steps) = (starts.min().unwrap_or(0), Vec::new());
        while left.iter().any(|band| !band.is_empty()) {
            front += stride;
            for (launch, (rows, band)) in self.launches.iter().zip(&mut left).enumerate() {
                let ready = band.start..band.end.min(front - rows.lag);
                if !ready.is_empty() {
                    band.start = ready.end;
                    steps.push(Step { launch, rows: ready });
                }
            }
        }
        steps
    }

    /// The rows of a launch that are in no band, dealt out evenly.
    fn seams(&self, launch: usize, rows: &Rows) -> Phase {
        let (mut gaps, mut next) = (Vec::new(), 0);
        let bands = (0..self.workers).map(|worker| rows.band(worker)).filter(|band| !band.is_empty());
        for band in bands.chain(Some(rows.count..rows.count)) {
            gaps.push(next..band.start);
            next = band.end;
        }
        let total: i64 = gaps.iter().map(|gap| gap.end - gap.start).sum();
        let most = (total as usize).div_ceil(self.workers).max(1);
        let pieces =
            gaps.iter().flat_map(|gap| gap.clone().step_by(most).map(|at| at..gap.end.min(at + most as i64)));
        let mut phase = vec![Vec::new(); self.workers];
        for (worker, rows) in (0..self.workers).cycle().zip(pieces) {
            phase[worker].push(Step { launch, rows });
        }
        phase
    }
}

impl Rows {
    /// The rows that depend on no other band's.
    fn band(&self, worker: usize) -> Range<i64> {
        let start = worker.checked_sub(1).map_or(0, |before| self.seams[before].end);
        start.max(0)..self.seams.get(worker).map_or(self.count, |seam| seam.start.min(self.count))
    }
}

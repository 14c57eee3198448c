//! Random launches, whose rows must run once each, and in order wherever two touch the same byte.

use std::ops::Range;

use accc_abi::chain::Touch;
use fastrand::Rng;

use crate::cpu::chain::order::{Limits, Order};

const NO_LIMITS: Limits = Limits { window_bytes: i64::MAX, rows_per_seam_row: 0 };

fn random_touch(random: &mut Rng) -> Touch {
    let step = if random.usize(..12) == 0 { random.i64(-2..3) * 40 } else { 40 };
    let low = 100_000 * random.i64(1..5) + random.i64(-100..100);
    Touch { low, high: low + random.i64(1..130), step, writes: (random.usize(..3) == 0).into() }
}

fn bytes(touch: &Touch, row: i64) -> Range<i64> {
    touch.low + row * touch.step..touch.high + row * touch.step
}

fn conflict((first, row): (&[Touch], i64), (second, its_row): (&[Touch], i64)) -> bool {
    let meet = |a: Range<i64>, b: Range<i64>| a.start < b.end && b.start < a.end;
    first
        .iter()
        .any(|a| second.iter().any(|b| a.writes + b.writes > 0 && meet(bytes(a, row), bytes(b, its_row))))
}

#[test]
fn rows_run_once_and_in_order() {
    let mut longest = 0;
    for seed in 0..400 {
        let random = &mut Rng::with_seed(seed);
        let (mut order, size) = (Order::new(random.usize(1..6)), random.i64(3..40));
        let launches: Vec<(i64, Vec<Touch>)> = (0..8)
            .map(|_| {
                (size + random.i64(-2..3), (0..random.usize(1..4)).map(|_| random_touch(random)).collect())
            })
            .filter(|(count, touches): &(i64, Vec<_>)| order.append(*count, touches, NO_LIMITS))
            .collect();
        longest = longest.max(launches.len());
        // For each row of each launch: its phase, its worker, and its turn there.
        let mut times: Vec<_> = launches.iter().map(|(count, _)| vec![None; *count as usize]).collect();
        for (phase, workers) in order.phases(random.i64(1..5)).iter().enumerate() {
            for (worker, steps) in workers.iter().enumerate() {
                for (turn, step) in steps.iter().enumerate() {
                    for row in step.rows.clone() {
                        let known = times[step.launch][row as usize].replace((phase, worker, turn));
                        assert_eq!(known, None, "seed {seed}");
                    }
                }
            }
        }
        let rows = times.iter().enumerate().flat_map(|(launch, rows)| {
            (0..).zip(rows).map(move |(row, time)| (launch, row, time.expect("every row runs")))
        });
        let rows: Vec<_> = rows.collect();
        for &(later, row, (phase, worker, turn)) in &rows {
            for &(earlier, its_row, before) in rows.iter().take_while(|it| it.0 < later) {
                let is_ordered =
                    before.0 < phase || (before.0, before.1) == (phase, worker) && before.2 < turn;
                let meet = || conflict((&launches[earlier].1, its_row), (&launches[later].1, row));
                assert!(is_ordered || !meet(), "seed {seed}: row {row} of launch {later}");
            }
        }
    }
    assert!(longest >= 6, "the longest chain has {longest} launches");
}

#[test]
fn the_host_waits_only_for_what_it_meets() {
    let mut order = Order::new(2);
    let touch = |low, writes| Touch { low, high: low + 8, step: 8, writes };
    assert!(order.append(10, &[touch(0, 1), touch(1000, 0)], NO_LIMITS));
    let asked = [(72, false), (80, true), (1000, false), (1000, true)];
    assert_eq!(
        asked.map(|(at, writes)| order.conflicts_with(at..at + 8, writes)),
        [true, false, false, true]
    );
}

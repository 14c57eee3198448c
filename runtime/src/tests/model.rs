//! Random race-free programs, run beside a model in which everything happens at once.

use std::ops::Range;

use accc_abi::Action::*;
use accc_abi::clause_flags::{FINALIZE, STRUCTURED};
use proptest::prelude::*;

use super::drivers::Mock;
use super::*;
use crate::gpu::Vendor;

const LENGTH: usize = 12;

type Item = (Action, Range<usize>);

#[derive(Clone, Debug)]
enum Step {
    Enter { items: Vec<Item>, structured: bool },
    EndRegion,
    Exit { item: Item, finalize: bool },
    Update(Item),
    HostWrite(usize),
    DeviceWrite(usize),
}

/// Each step has a queue, of which 0 is the synchronous one.
fn programs() -> impl Strategy<Value = Vec<(Step, u64)>> {
    let range = || (0..LENGTH, 1..5usize).prop_map(|(first, count)| first..LENGTH.min(first + count));
    let item = |actions: &[Action]| (prop::sample::select(actions.to_vec()), range());
    let items = prop::collection::vec(item(&[Copy, CopyIn, CopyOut, Create, Present]), 1..3);
    let step = prop_oneof![
        (items, any::<bool>()).prop_map(|(items, structured)| Step::Enter { items, structured }),
        Just(Step::EndRegion),
        (item(&[CopyOut]), any::<bool>()).prop_map(|(item, finalize)| Step::Exit { item, finalize }),
        item(&[UpdateHost, UpdateDevice]).prop_map(Step::Update),
        (0..LENGTH).prop_map(Step::HostWrite),
        (0..LENGTH).prop_map(Step::DeviceWrite),
    ];
    prop::collection::vec((step, 0..4u64), 1..80)
}

#[derive(Clone)]
struct Mapped {
    range: Range<usize>,
    /// Dynamic, then structured.
    counts: [u32; 2],
}

/// `None` is a value that nobody has defined.
#[derive(Clone, Default)]
struct Model {
    host: [Option<u32>; LENGTH],
    device: [Option<u32>; LENGTH],
    mapped: Vec<Mapped>,
    regions: Vec<Vec<Item>>,
}

fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

impl Model {
    fn touches(&self, range: &Range<usize>) -> bool {
        self.mapped.iter().any(|it| overlap(&it.range, range))
    }

    fn holder(&mut self, range: &Range<usize>) -> Option<&mut Mapped> {
        self.mapped.iter_mut().find(|it| it.range.start <= range.start && range.end <= it.range.end)
    }

    fn enter(&mut self, items: &[Item], structured: bool) -> Option<()> {
        let before = self.clone();
        for (_, range) in items.iter().filter(|(action, range)| *action != Present && !before.touches(range))
        {
            let joined = self.mapped.extract_if(.., |it| overlap(&it.range, range));
            let union = joined
                .fold(range.clone(), |all, it| all.start.min(it.range.start)..all.end.max(it.range.end));
            self.device[union.clone()].fill(None);
            self.mapped.push(Mapped { range: union, counts: [0; 2] });
        }
        for (action, range) in items {
            self.holder(range)?.counts[usize::from(structured)] += 1;
            if matches!(action, Copy | CopyIn) && !before.touches(range) {
                self.device[range.clone()].copy_from_slice(&self.host[range.clone()]);
            }
        }
        self.regions.extend(structured.then(|| items.to_vec()));
        Some(())
    }

    fn exit(&mut self, items: &[Item], structured: bool, finalize: bool) -> Option<()> {
        for (_, range) in items {
            let count = &mut self.holder(range)?.counts[usize::from(structured)];
            *count = if finalize { 0 } else { count.saturating_sub(1) };
        }
        for (action, range) in items {
            if matches!(action, Copy | CopyOut) && self.holder(range)?.counts == [0; 2] {
                self.host[range.clone()].copy_from_slice(&self.device[range.clone()]);
            }
        }
        self.mapped.retain(|it| it.counts != [0; 2]);
        Some(())
    }

    /// `None` if the step is an error.
    fn after(mut self, step: &Step, value: u32) -> Option<Self> {
        match step {
            Step::Enter { items, structured } => self.enter(items, *structured)?,
            Step::EndRegion => {
                let items = self.regions.pop().unwrap_or_default();
                self.exit(&items, true, false)?;
            }
            Step::Exit { item, .. } if !self.touches(&item.1) => {}
            Step::Exit { item, finalize } => self.exit(std::slice::from_ref(item), false, *finalize)?,
            Step::Update((action, range)) => {
                self.holder(range)?;
                let Self { host, device, .. } = &mut self;
                let (to, from) = if *action == UpdateHost { (host, device) } else { (device, host) };
                to[range.clone()].copy_from_slice(&from[range.clone()]);
            }
            Step::HostWrite(index) => self.host[*index] = Some(value),
            Step::DeviceWrite(index) => self.device[*index] = Some(value),
        }
        Some(self)
    }
}

struct Run<'a> {
    device: &'a Accelerator,
    array: Array,
    regions: Vec<Vec<Clause>>,
}

impl Run<'_> {
    fn clause(&self, (action, range): &Item, flags: i64) -> Clause {
        clause(*action, flags, self.array.part(range.start, range.len()))
    }

    fn address(&self, index: usize) -> Option<usize> {
        self.device.with(line(1), |context| Ok(context.device_address(self.array.base + 4 * index))).unwrap()
    }

    fn step(&mut self, step: &Step, queue: Queue, value: u32) -> Result {
        match step {
            Step::Enter { items, structured } => {
                let flags = if *structured { STRUCTURED } else { 0 };
                let mut clauses: Vec<_> = items.iter().map(|item| self.clause(item, flags)).collect();
                self.device.with(line(1), |context| context.enter(queue, &mut clauses))?;
                self.regions.extend(structured.then_some(clauses));
            }
            Step::EndRegion => self.device.exit(queue, &self.regions.pop().unwrap_or_default())?,
            Step::Exit { item, finalize } => {
                self.device.exit(queue, &[self.clause(item, if *finalize { FINALIZE } else { 0 })])?;
            }
            Step::Update(item) => self.device.update(queue, item.0, self.clause(item, 0).section)?,
            Step::HostWrite(index) => self.array.set(*index, value),
            Step::DeviceWrite(index) => {
                self.address(*index).into_iter().for_each(|at| self.device.write(queue, at, &[value]))
            }
        }
        Ok(())
    }

    fn compare(&self, model: &Model) {
        for (index, host) in self.array.values().into_iter().enumerate() {
            assert!(model.host[index].is_none_or(|expected| expected == host), "host element {index}");
            assert_eq!(
                self.address(index).is_some(),
                model.touches(&(index..index + 1)),
                "presence of {index}"
            );
            if let Some((address, expected)) = self.address(index).zip(model.device[index]) {
                assert_eq!(self.device.read(address, 1), [expected], "device element {index}");
            }
        }
    }
}

/// Steps that the model refuses are left out, and tried at the end.
fn check(device: &Accelerator, program: &[(Step, u64)]) {
    let mut run = Run { device, array: Array::new([0; LENGTH]), regions: Vec::new() };
    let mut model = Model { host: [Some(0); LENGTH], ..Model::default() };
    let mut previous = SYNC;
    for ((step, queue), value) in program.iter().zip(1..) {
        let Some(next) = model.clone().after(step, value) else { continue };
        let queue =
            if *queue == 0 || matches!(step, Step::HostWrite(_)) { SYNC } else { Queue::numbered(*queue) };
        device.wait_on(line(1), queue, device, Some(&[previous])).unwrap();
        run.step(step, queue, value).unwrap();
        (model, previous) = (next, queue);
    }
    device.wait(Some(&[previous])).unwrap();
    run.compare(&model);
    if let Some((step, _)) = program.iter().find(|(step, _)| model.clone().after(step, 0).is_none()) {
        assert!(message(run.step(step, SYNC, 0)).contains("present"));
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn emu_follows_the_model(program in programs()) {
        check(&emu(), &program);
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn threads_that_share_a_device_follow_the_model(programs in prop::collection::vec(programs(), 4)) {
        let mocks = [Vendor::Nvidia, Vendor::Amd].map(Mock::new);
        for device in [&emu(), &mocks[0].cards[0], &mocks[1].cards[1]] {
            std::thread::scope(|scope| programs.iter().for_each(|program| _ = scope.spawn(|| check(device, program))));
            device.shut_down().unwrap();
        }
        prop_assert_eq!(mocks.map(|mock| mock.leaks()), [0, 0]);
    }
}

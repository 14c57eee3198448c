//! What generated code calls. `accc_abi` describes each function.

use accc_abi::chain::Link;
use accc_abi::clause_flags::STRUCTURED;
use accc_abi::{Action, DataClause, Image, Kernel, Launch, Site, UNSPECIFIED};

use crate::accelerator::{Accelerator, Clause, Entered, Pointer, Use};
use crate::cpu::chain;
use crate::descriptor::Descriptor;
use crate::error::{Result, error, or_exit};
use crate::profile::{self, Activity, Span};
use crate::records::{Place, Text, list};
use crate::section::Section;
use crate::selection::{self, Choice, Kind, current, queue};
use crate::{control, cpu, program};

/// `DataClause::state`: the device, because a region may end while another is current, and what the entry counted there.
mod state {
    use super::{Choice, Entered, Kind};

    /// The mapping is kept as its distance below the clause's base, which is signed and small.
    const MAPPING_SHIFT: u32 = 16;
    const NUMBER_SHIFT: u32 = 4;
    const KIND_SHIFT: u32 = 2;
    const MAPPED: i64 = 1;
    const ATTACHED: i64 = 2;

    pub(super) fn pack(device: Choice, base: usize, entered: Entered) -> i64 {
        let mapping =
            entered.mapping.map_or(0, |start| (base.wrapping_sub(start) as i64) << MAPPING_SHIFT | MAPPED);
        let attached = if entered.attached { ATTACHED } else { 0 };
        mapping | (device.number as i64) << NUMBER_SHIFT | (device.kind as i64 + 1) << KIND_SHIFT | attached
    }

    pub(super) fn entered(state: i64, base: usize) -> Entered {
        let start = base.wrapping_sub((state >> MAPPING_SHIFT) as usize);
        Entered { mapping: (state & MAPPED != 0).then_some(start), attached: state & ATTACHED != 0 }
    }

    pub(super) fn device(state: i64) -> Option<Choice> {
        let kind = (state as usize >> KIND_SHIFT & 3).checked_sub(1)?;
        Choice::new(Kind::BY_PREFERENCE[kind], usize::from(state as u16 >> NUMBER_SHIFT)).ok()
    }
}

fn clause_of(record: &DataClause) -> Clause {
    let is_the_variable =
        matches!(record.action, Action::Attach | Action::Detach) && record.descriptor.is_null();
    let descriptor = if is_the_variable { record.base } else { record.descriptor };
    let pointer = (!descriptor.is_null()).then(|| Pointer::Fortran(Descriptor(descriptor.cast())));
    Clause::new(record.action, record.flags, Section::of(record), pointer)
}

/// For calls that say `offload`.
fn accelerator() -> Result<&'static Accelerator> {
    current()
        .accelerator
        .ok_or_else(|| error!("the device was changed to the host in the middle of a construct"))
}

#[unsafe(no_mangle)]
extern "C" fn accc_offloading() -> i64 {
    current().accelerator.is_some().into()
}

#[unsafe(no_mangle)]
extern "C" fn accc_data_enter(site: *const Site, records: *mut DataClause, count: i64, on: i64) {
    let (place, device) = (Place::of(site), current());
    let mut clauses: Vec<_> = list(records, count).iter().map(clause_of).collect();
    if let Some(accelerator) = device.accelerator {
        or_exit(place, || accelerator.with_current(place, |context| context.enter(queue(on)?, &mut clauses)));
    }
    for (index, clause) in clauses.iter().enumerate() {
        let record = unsafe { &mut *records.add(index) };
        record.device = clause.device as *mut u8;
        record.state =
            device.accelerator.map_or(0, |_| state::pack(device, record.base as usize, clause.entered));
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_data_exit(site: *const Site, records: *mut DataClause, count: i64, on: i64) {
    let (place, records) = (Place::of(site), list(records, count));
    let device = match records.first() {
        Some(record) if record.flags & STRUCTURED != 0 => state::device(record.state),
        _ => Some(current()),
    };
    let Some(accelerator) = device.and_then(|device| device.accelerator) else { return };
    let with_entry = |record: &DataClause| match record.flags & STRUCTURED {
        0 => clause_of(record),
        _ => Clause { entered: state::entered(record.state, record.base as usize), ..clause_of(record) },
    };
    let clauses: Vec<_> = records.iter().map(with_entry).collect();
    or_exit(place, || accelerator.with(place, |context| context.exit(queue(on)?, &clauses)));
}

#[unsafe(no_mangle)]
extern "C" fn accc_update(site: *const Site, records: *mut DataClause, count: i64, on: i64) {
    let Some(accelerator) = current().accelerator else { return };
    let (place, clauses) = (Place::of(site), list(records, count).iter().map(clause_of).collect::<Vec<_>>());
    or_exit(place, || accelerator.with(place, |context| context.update(queue(on)?, &clauses)));
}

#[unsafe(no_mangle)]
extern "C" fn accc_declare(site: *const Site, records: *const DataClause, count: i64) {
    list(records, count).iter().for_each(|record| program::declare(Place::of(site), record));
}

#[unsafe(no_mangle)]
extern "C" fn accc_register_image(image: &'static Image) {
    program::add_image(image);
}

#[unsafe(no_mangle)]
extern "C" fn accc_register_targets(targets: i64, inside: usize) {
    crate::loader::keep_loaded(inside);
    program::add_targets(targets);
    if targets != 0 {
        profile::start();
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_launch(kernel: &Kernel, launch: &Launch) {
    let launched = match launch.offload {
        0 if profile::is_on() => time_on_cpu(kernel, launch),
        0 => run_on_cpu(kernel, launch),
        _ => offload(kernel, launch),
    };
    or_exit(Place::of(kernel.site), || launched);
}

#[unsafe(no_mangle)]
extern "C" fn accc_chain_append(
    kernel: &'static Kernel,
    launch: &Launch,
    link: &'static Link,
    waits: i64,
) -> i64 {
    // A profile times each launch by itself.
    let may_wait =
        launch.offload == 0 && launch.gangs <= 0 && launch.on_calling_thread == 0 && !profile::is_on();
    if may_wait && (waits != 0 || !chain::is_small(launch)) {
        let team = (current().kind == Kind::Multicore).then(cpu::team);
        if or_exit(Place::of(kernel.site), || chain::append(team, kernel, launch, link)) {
            return 1;
        }
    } else if waits != 0 {
        accc_chain_run();
    }
    accc_launch(kernel, launch);
    0
}

#[unsafe(no_mangle)]
extern "C" fn accc_chain_avoid(address: *const u8, bytes: i64, writes: i64) -> i64 {
    chain::avoid(address as i64, bytes, writes != 0).unwrap_or_else(|error| error.exit()).into()
}

#[unsafe(no_mangle)]
extern "C" fn accc_chain_run() {
    chain::run().unwrap_or_else(|error| error.exit());
}

#[inline(always)]
fn run_on_cpu(kernel: &Kernel, launch: &Launch) -> Result {
    let is_shared = cpu::is_worth_sharing(kernel, launch) && current().kind == Kind::Multicore;
    crate::openmp::in_region(launch.on_calling_thread == 0, || {
        cpu::launch(is_shared.then(cpu::team), kernel, launch)
    })
}

#[cold]
fn time_on_cpu(kernel: &Kernel, launch: &Launch) -> Result {
    let kind = if current().kind == Kind::Multicore { Kind::Multicore } else { Kind::Host };
    let (place, queue, start) = (Place::of(kernel.site), queue(launch.queue)?, profile::now());
    run_on_cpu(kernel, launch)?;
    let duration = profile::now() - start;
    profile::record(&Span { place, activity: Activity::Kernel, device: kind.name(), queue, start, duration });
    Ok(())
}

#[inline(never)]
fn offload(kernel: &Kernel, launch: &Launch) -> Result {
    let output = accelerator()?.launch(queue(launch.queue)?, kernel, launch)?;
    // After the driver's own handlers, so as to run before them.
    control::wait_for_logs_at_exit();
    output.map_or(Ok(()), |output| output.replay(Place::of(kernel.site)))
}

#[unsafe(no_mangle)]
extern "C" fn accc_wait(site: *const Site, device_number: i64, queues: *const i64, count: i64, on: i64) {
    let (place, waiter) = (Place::of(site), current());
    if waiter.accelerator.is_some() {
        let queues = (count > 0).then(|| list(queues, count));
        or_exit(place, || {
            control::wait(place, waiter, on, control::device(UNSPECIFIED, device_number)?, queues)
        });
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_init(site: *const Site, device_type: i64, device_number: i64) {
    or_exit(Place::of(site), || control::init(Place::of(site), device_type, device_number));
}

#[unsafe(no_mangle)]
extern "C" fn accc_shutdown(site: *const Site, device_type: i64, device_number: i64) {
    or_exit(Place::of(site), || control::shut_down(device_type, device_number));
}

#[unsafe(no_mangle)]
extern "C" fn accc_set(site: *const Site, device_type: i64, device_number: i64, default_async: i64) {
    or_exit(Place::of(site), || {
        if [device_type, device_number] != [UNSPECIFIED; 2] {
            control::choose(Place::of(site), device_type, device_number)?;
        }
        if default_async == UNSPECIFIED { Ok(()) } else { selection::set_default_queue(default_async) }
    });
}

#[unsafe(no_mangle)]
extern "C" fn accc_scratch(
    site: *const Site,
    offload: i64,
    initial: *const u8,
    bytes: i64,
    on: i64,
) -> usize {
    let (place, size) = (Place::of(site), bytes.max(0) as usize);
    let initial = if initial.is_null() { &[] } else { list(initial, bytes) };
    or_exit(place, || {
        if offload != 0 {
            let (name, queue) = (Text::new(c"a value that the region captures".as_ptr()), queue(on)?);
            return accelerator()?.with(place, |context| {
                context.tell_sanitizer(|it| it.capture(initial));
                let scratch = context.allocate(name, size, Use::Queue(queue))?;
                context.upload(queue, scratch, initial).map(|()| scratch)
            });
        }
        let scratch = unsafe { libc::malloc(size.max(1)) }.cast::<u8>();
        if scratch.is_null() {
            return Err(error!("out of memory: no room for a value that the region captures ({size} bytes)"));
        }
        unsafe { scratch.copy_from_nonoverlapping(initial.as_ptr(), initial.len()) };
        Ok(scratch as usize)
    })
}

#[unsafe(no_mangle)]
extern "C" fn accc_scratch_free(offload: i64, scratch: usize, on: i64) {
    if offload == 0 {
        return unsafe { libc::free(scratch as *mut _) };
    }
    let place = Place::of(std::ptr::null());
    or_exit(place, || accelerator()?.with(place, |context| context.free(scratch, queue(on)?)));
}

#[unsafe(no_mangle)]
extern "C" fn accc_fetch(site: *const Site, offload: i64, to: *mut u8, from: *const u8, bytes: i64, on: i64) {
    let (place, size) = (Place::of(site), bytes.max(0) as usize);
    if offload == 0 {
        return unsafe { to.copy_from(from, size) };
    }
    let to = if size == 0 { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(to, size) } };
    or_exit(place, || accelerator()?.fetch(place, queue(on)?, to, from as usize));
}

#[unsafe(no_mangle)]
extern "C" fn accc_read_if_present(
    file: *const std::ffi::c_char,
    line: i32,
    to: *mut u8,
    host: *const u8,
    bytes: i64,
) {
    let (nowhere, to) =
        (Place::of(std::ptr::null()), unsafe { std::slice::from_raw_parts_mut(to, bytes as usize) });
    let read = |accelerator: &Accelerator| {
        let Some(from) = accelerator.with(nowhere, |context| Ok(context.device_address(host as usize)))?
        else {
            return Ok(());
        };
        accelerator
            .wait(None)
            .and_then(|()| accelerator.fetch(nowhere, crate::accelerator::Queue::Sync, to, from))
    };
    if let Some(Err(error)) = current().accelerator.map(read) {
        error.at(Place::line(file, line)).exit()
    }
}

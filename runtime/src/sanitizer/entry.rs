//! What instrumented code calls. `accc_abi::sanitizer` describes each function.

use std::ffi::c_char;

use accc_abi::Site;
use accc_abi::sanitizer::Memo;
use accc_abi::sanitizer::access::{COPY, WRITE};

use super::access::{Access, Side};
use super::places::PlaceNumber;
use super::report::end_in_failure;
use super::shadow::{Mark, State};
use super::{Sanitizer, if_checking};
use crate::descriptor::Descriptor;
use crate::io::namelist::Group;
use crate::managed;
use crate::records::{Place, Text};

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_start() {
    extern "C" fn fail_after_reports() {
        if_checking(|it| {
            if !it.reported.is_empty() {
                end_in_failure()
            }
        });
    }
    if super::start() {
        unsafe { libc::atexit(fail_after_reports) };
    }
}

impl Sanitizer {
    #[inline]
    fn remembered_place(&mut self, site: *const Site, memo: &mut Memo) -> PlaceNumber {
        if memo.place_number == 0 {
            self.number_place(site, memo);
        }
        PlaceNumber(memo.place_number)
    }

    #[inline(always)]
    fn announced(&mut self, access: Access) {
        if access.flags & (WRITE | COPY) == WRITE | COPY {
            self.copy_objects(access)
        } else {
            self.access(access)
        }
    }

    #[cold]
    fn number_place(&mut self, site: *const Site, memo: &mut Memo) {
        memo.place_number = self.places.number(Place::of(site)).0;
    }

    #[inline(never)]
    fn check_bounds(&mut self, access: Access, base: usize, memo: &mut Memo) {
        let (address, last) = (access.address, access.address.wrapping_add(access.bytes - 1));
        let (outside, block) = match self.blocks.reach(address, base) {
            Err(block) => (address, block.clone()),
            Ok(reach) => match self.blocks.on_device(address).filter(|_| !reach.contains(&last)) {
                Some(block) => (reach.end, block.clone()),
                None => {
                    (memo.generation, memo.start, memo.length) =
                        (self.blocks.generation, reach.start, reach.len());
                    return;
                }
            },
        };
        self.report_outside(&access, outside, &block);
        // The access would damage other data.
        end_in_failure();
    }

    fn access_described(&mut self, site: *const Site, descriptor: Descriptor, flags: i64) {
        let place = self.places.number(Place::of(site));
        for run in
            descriptor.section(Text::new(std::ptr::null())).planes().into_iter().flat_map(|it| it.runs())
        {
            self.access(Access {
                side: Side::Host,
                place,
                address: run.start,
                bytes: run.len(),
                flags,
                new: 0,
            });
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_host(
    site: *const Site,
    memo: *mut Memo,
    address: usize,
    bytes: usize,
    flags: i64,
    new: usize,
) {
    if_checking(|it| {
        let place = it.remembered_place(site, unsafe { &mut *memo });
        it.announced(Access { side: Side::Host, place, address, bytes, flags, new });
    });
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_device(
    site: *const Site,
    memo: &mut Memo,
    address: usize,
    bytes: usize,
    flags: i64,
    new: usize,
    base: usize,
) {
    if_checking(|it| {
        let access =
            Access { side: Side::Device, place: it.remembered_place(site, memo), address, bytes, flags, new };
        let offset = address.wrapping_sub(memo.start);
        let is_known =
            memo.generation == it.blocks.generation && offset < memo.length && bytes <= memo.length - offset;
        if !is_known && bytes > 0 {
            it.check_bounds(access, base, memo);
        }
        it.announced(access);
    });
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_unset(site: *const Site, address: usize, bytes: usize) -> i64 {
    let mut first_copy = 0;
    if_checking(|it| {
        if it.shadow.mark(address).state.is_unset() {
            let place = it.places.number(Place::of(site));
            first_copy =
                it.unset_runs(place, address..address + bytes).first().map_or(0, |(_, place)| place.0);
        }
    });
    first_copy.into()
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_pass_on(address: usize, bytes: usize, new: usize, unset: i64) {
    if unset != 0 {
        if_checking(|it| it.pass_on(address..address + bytes, new, PlaceNumber(unset as u32)));
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_described(site: *const Site, descriptor: Descriptor, flags: i64) {
    if !descriptor.0.is_null() {
        if_checking(|it| it.access_described(site, descriptor, flags));
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_namelist(site: *const Site, group: &Group, flags: i64) {
    group.descriptors().for_each(|member| accc_sanitize_described(site, member, flags));
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_foreign(site: *const Site, address: usize) {
    if_checking(|it| {
        let place = it.places.number(Place::of(site));
        it.call_foreign(place, address);
    });
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_send(site: *const Site, buffer: usize, count: &i32) {
    if *count > 0 {
        if_checking(|it| {
            let place = it.places.number(Place::of(site));
            it.send(place, buffer);
        });
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_routine(site: *const Site, name: *const c_char) {
    if_checking(|it| it.routine_call = Some((Place::of(site), Text::new(name))));
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_free(site: *const Site, address: usize, bytes: i64) {
    // The pool says so itself, and keeps the block for as long as queued work may use it.
    if managed::is_pooled(address) {
        return;
    }
    if_checking(|it| {
        let bytes =
            usize::try_from(bytes).unwrap_or_else(|_| unsafe { libc::malloc_usable_size(address as *mut _) });
        if it.shadow.has_pages(address..address + bytes) {
            let place = (!site.is_null()).then(|| it.places.number(Place::of(site)));
            it.free(address..address + bytes, place);
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_discard(site: *const Site, name: *const c_char, address: usize, bytes: usize) {
    if_checking(|it| match (address, site.is_null()) {
        (0, _) => {}
        (_, true) => it.forgive_discard(address, bytes),
        (_, false) => {
            let place = it.places.number(Place::of(site));
            it.discard(address..address + bytes, Text::new(name), place);
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_loop(site: *const Site, levels: i64) {
    if_checking(|it| it.order.begin_loop(Place::of(site), levels));
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_iteration() {
    if_checking(|it| it.order.next_iteration());
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_loop_end() {
    if_checking(|it| it.order.end_loop());
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_private(name: *const c_char, address: usize, bytes: i64) {
    // Where a jump has passed its end by.
    accc_sanitize_private_end(address);
    if_checking(|it| {
        let bytes = address..address + bytes.max(0) as usize;
        it.shadow.reset(bytes.clone(), Mark::plain(State::Private));
        it.privates.push((bytes, Text::new(name)));
    });
}

#[unsafe(no_mangle)]
extern "C" fn accc_sanitize_private_end(address: usize) {
    if_checking(|it| {
        if let Some(index) = it.privates.iter().rposition(|(bytes, _)| bytes.start == address) {
            it.shadow.fill(it.privates.remove(index).0, Mark::UNTRACKED);
        }
    });
}

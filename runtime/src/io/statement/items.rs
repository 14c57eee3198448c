//! The items of a transfer: scalars, arrays, objects and namelist groups.

use std::ffi::CStr;

use super::{Statement, Verb};
use crate::descriptor::Descriptor;
use crate::io::array::{Array, as_list, buffer};
use crate::io::decimal_comma::{self, MendedGroup};
use crate::io::derived::{self, Callee, Type, count_within};
use crate::io::format;
use crate::io::inquire::Subject;
use crate::io::namelist::{self, Group, Members};
use crate::libgfortran::{self, Block, Class, Element, Failure, Vector, inquire, status, transfer};

/// Runs that are shorter than this are gathered into pieces of about `PIECE_BYTES`.
const LONG_RUN_BYTES: usize = 256;
const PIECE_BYTES: usize = 32 << 10;

#[inline]
fn send(block: *mut Block, element: Element, address: usize, count: usize) {
    let values = Vector::new(element, address, count);
    unsafe { libgfortran::transfer_array(block, &values, element.kind.into(), element.length()) }
}

impl Statement {
    /// Transfers values that follow one another in memory.
    #[inline]
    pub(crate) fn values(&mut self, mut element: Element, address: usize, mut count: usize) -> bool {
        self.start();
        if self.failure.is_some() || count == 0 {
            return self.goes_on();
        }
        if element.class == Class::Character && element.kind > 1 {
            if !self.is_formatted {
                // The library overruns a wide string whose bytes it swaps.
                (element, count) =
                    (Element { class: Class::Integer, kind: 4, bytes: 4 }, count * element.length());
            } else if self.verb == Verb::Write && self.block.has(transfer::FORMAT) {
                // And it does not cut one to the width of its field.
                if count > 1 {
                    return self.one_by_one(element, address, count);
                }
                let width = format::width(self.block.text(transfer::FORMAT), self.edits);
                element.bytes = width.map_or(element.bytes, |width| element.bytes.min(4 * width));
            }
        }
        if element.class == Class::Character && self.verb == Verb::Read && self.block.has(transfer::FORMAT) {
            if count > 1 {
                return self.one_by_one(element, address, count);
            }
            if let Some(width) =
                format::width_beyond(self.block.text(transfer::FORMAT), self.edits, element.length())
            {
                return self.read_end_of_field(element, address, width);
            }
        }
        if self.reads_commas && element.class == Class::Real {
            if count > 1 {
                return self.one_by_one(element, address, count);
            }
            self.block.keep_next_comma();
        }
        self.edits += count << usize::from(element.class == Class::Complex);
        // To the library, a null address ends the list.
        let address = if element.bytes == 0 { address.max(1) } else { address };
        let outcome = match &mut self.long_record {
            Some(record) => record.read(element, address, count),
            None if self.verb == Verb::Measure => {
                self.result += (element.bytes * count) as i64;
                Ok(())
            }
            None if address == 0 => {
                Err(Failure::new(status::BAD_OPTION, "an item is not allocated or not associated"))
            }
            None => self.block.call(|block| send(block, element, address, count)),
        };
        self.note(outcome);
        self.goes_on()
    }

    /// A string gets the end of a wider field. The library would give it the end of a short record, without the padding.
    #[cold]
    fn read_end_of_field(&mut self, string: Element, address: usize, width: usize) -> bool {
        let field = Element { bytes: width * usize::from(string.kind), ..string };
        let mut text = buffer(field.bytes);
        let start = text.as_mut_ptr().cast::<u8>();
        let (end, string_start) = (start.wrapping_add(field.bytes - string.bytes), address as *mut u8);
        unsafe { end.copy_from(string_start, string.bytes) };
        let goes_on = self.values(field, start as usize, 1);
        unsafe { end.copy_to(string_start, string.bytes) };
        goes_on
    }

    #[inline(never)]
    fn one_by_one(&mut self, element: Element, address: usize, count: usize) -> bool {
        (0..count).all(|index| self.values(element, address + index * element.bytes, 1))
    }

    #[inline]
    pub(crate) fn item(&mut self, descriptor: Descriptor) -> bool {
        match as_list(descriptor).filter(|(element, _)| element.class != Class::Derived) {
            Some((element, count)) => self.values(element, descriptor.header().base, count),
            None => self.item_in_parts(descriptor),
        }
    }

    #[inline(never)]
    fn item_in_parts(&mut self, descriptor: Descriptor) -> bool {
        let array = Array::of(descriptor);
        let (element, run_bytes) = (array.element, array.run * array.element.bytes);
        if element.class == Class::Derived {
            return array.elements().all(|address| self.object(Type(descriptor.type_word()), address));
        }
        if array.is_contiguous() || run_bytes == 0 || self.verb == Verb::Measure {
            return self.values(element, array.base, array.count());
        }
        let mut runs = array.runs();
        if run_bytes >= LONG_RUN_BYTES {
            self.start();
            let is_plain =
                !self.is_formatted && element.class != Class::Character && self.long_record.is_none();
            if !is_plain || self.failure.is_some() {
                return runs.all(|address| self.values(element, address, array.run));
            }
            let outcome =
                self.block.call(|block| runs.for_each(|address| send(block, element, address, array.run)));
            self.note(outcome);
            return self.goes_on();
        }
        let mut left = array.count() / array.run;
        let most = left.min(PIECE_BYTES / run_bytes);
        let mut piece = buffer(most * run_bytes);
        let address = piece.as_mut_ptr() as usize;
        while left > 0 && self.failure.is_none() {
            let (count, again) = (left.min(most), runs.clone());
            // Input may leave some values as they are.
            array.copy(runs.by_ref().take(count), address, false);
            self.values(element, address, count * array.run);
            if self.verb == Verb::Read {
                array.copy(again.take(count), address, true);
            }
            left -= count;
        }
        self.goes_on()
    }

    /// Without `dt` in its format, an object is its components even if its type has a subroutine.
    fn object(&mut self, ty: Type, address: usize) -> bool {
        let has_format = self.is_transfer() && self.block.has(transfer::FORMAT);
        let is_spelt_out = self.verb == Verb::Measure
            || has_format
                && ty.components().len() > 0
                && !format::names_subroutine(self.block.text(transfer::FORMAT));
        if is_spelt_out || ty.subroutine().is_none() {
            return ty.components().all(|it| {
                let (element, first, count) =
                    (it.element(), address + it.offset(), count_within(&it.bounds()));
                match element.class {
                    Class::Derived => {
                        (0..count).all(|index| self.object(it.ty(), first + index * element.bytes))
                    }
                    _ => self.values(element, first, count),
                }
            });
        }
        self.start();
        if self.long_record.is_some() {
            let message =
                "accc does not support a `read(unformatted)` subroutine in an undivided record of over 2 GiB";
            self.note(Err(Failure::new(status::CONFLICT, message)));
        }
        self.edits += 1;
        if self.failure.is_none() {
            let adapter =
                if self.is_formatted { derived::formatted as *const () } else { derived::unformatted as _ };
            let callee = Callee { ty, outcome: &raw mut self.failure, is_ambiguous: false };
            let argument = [&raw const address as usize, &raw const callee as usize];
            let outcome = self
                .block
                .call(|block| unsafe { libgfortran::transfer_derived(block, &argument, adapter as usize) });
            self.note(outcome);
        }
        self.goes_on()
    }

    pub(crate) fn namelist(&mut self, group: &Group) -> bool {
        let outcome = self.check_unit();
        let Ok(is_child) = outcome else {
            self.start();
            return self.goes_on();
        };
        let subject = Subject::Unit(self.block.unit);
        let is_utf8 = !self.is_internal() && !is_child && subject.says(inquire::ENCODING, "UTF-8");
        let is_reading = self.verb == Verb::Read;
        self.block.flags &= !libgfortran::LIST_DIRECTED;
        self.block.flags |= if is_reading { libgfortran::READS_NAMELIST } else { 0 };
        let name = unsafe { CStr::from_ptr(group.name) }.to_bytes();
        self.block.set_text(transfer::GROUP, name);
        let reads_commas =
            is_reading && !self.is_internal() && !is_child && decimal_comma::is_used(&self.block);
        let mended = reads_commas.then(|| MendedGroup::next_on(self.block.unit, name, is_utf8)).flatten();
        self.block.unit = mended.as_ref().map_or(self.block.unit, |mended| mended.unit);
        let options = namelist::Options {
            is_reading,
            string_kind: if is_utf8 { 4 } else { 1 },
            outcome: &raw mut self.failure,
        };
        Members::new(group, &mut self.block, options).transfer(|| self.finish());
        self.block.unit = mended.map_or(self.block.unit, MendedGroup::close);
        self.goes_on()
    }
}

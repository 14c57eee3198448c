//! Derived types as generated code describes them, and the calls of the program's own subroutines for them.

use accc_abi::io::{Subroutine, category, of_component, of_type};

use crate::descriptor::{Integers, Object};
use crate::libgfortran::{self, Class, Element, Failure, Vector, status};
use crate::records::list;

/// The address of a type's description.
#[derive(Clone, Copy)]
pub(super) struct Type(pub(super) usize);

/// The address of a component's description.
#[derive(Clone, Copy)]
pub(super) struct Component(usize);

fn field<T: Copy>(description: usize, offset: i64) -> T {
    unsafe { *((description + offset as usize) as *const T) }
}

impl Type {
    pub(super) fn subroutine<'a>(self) -> Option<&'a Subroutine> {
        field(self.0, of_type::SUBROUTINE)
    }

    pub(super) fn has_parent(self) -> bool {
        field::<u8>(self.0, of_type::HAS_PARENT) != 0
    }

    /// None, if some are allocatable or pointers.
    pub(super) fn components(self) -> impl ExactSizeIterator<Item = Component> {
        let first: usize = field(self.0, of_type::COMPONENTS);
        (0..field(self.0, of_type::COMPONENT_COUNT))
            .map(move |index: usize| Component(first + index * of_component::BYTES as usize))
    }
}

impl Component {
    pub(super) fn name<'a>(self) -> &'a [u8] {
        list(field(self.0, of_component::NAME), field(self.0, of_component::NAME_BYTES))
    }

    pub(super) fn offset(self) -> usize {
        field(self.0, of_component::OFFSET)
    }

    pub(super) fn ty(self) -> Type {
        Type(field(self.0, of_component::TYPE))
    }

    pub(super) fn element(self) -> Element {
        let kind: u8 = field(self.0, of_component::KIND);
        let width = usize::from(kind).next_power_of_two();
        let (class, bytes) = match field(self.0, of_component::CATEGORY) {
            category::INTEGER => (Class::Integer, width),
            category::REAL => (Class::Real, width),
            category::COMPLEX => (Class::Complex, 2 * width),
            category::LOGICAL => (Class::Logical, width),
            category::CHARACTER => (Class::Character, width * field::<usize>(self.0, of_component::LENGTH)),
            _ => (Class::Derived, field(self.ty().0, of_type::SIZE)),
        };
        Element { class, kind, bytes }
    }

    pub(super) fn bounds(self) -> Vec<[i64; 2]> {
        let rank: u8 = field(self.0, of_component::RANK);
        let words: &[[i64; 4]] = list(field(self.0, of_component::BOUNDS), rank.into());
        words.iter().map(|&[_, lower, _, upper]| [lower, upper]).collect()
    }
}

pub(super) fn count_within(bounds: &[[i64; 2]]) -> usize {
    bounds.iter().map(|[lower, upper]| (upper - lower + 1).max(0) as usize).product()
}

/// Where a failure of the subroutine goes.
pub(super) type Outcome = Option<Failure>;

/// What the library hands back to [`formatted`] and [`unformatted`], beside the address of a word that holds the object's.
pub(super) struct Callee {
    pub(super) ty: Type,
    pub(super) outcome: *mut Outcome,
    /// The library cannot say which element it means when it reads a namelist.
    pub(super) is_ambiguous: bool,
}

type Argument = [usize; 2];

pub(super) extern "C" fn formatted(
    argument: &Argument,
    unit: &i32,
    style: *const u8,
    numbers: Option<&Vector>,
    _status: usize,
    _message: usize,
    style_bytes: usize,
) {
    let count = numbers.map_or(0, |numbers| numbers.bounds[1] - numbers.bounds[0] + 1);
    let numbers: &[i32] = numbers.filter(|_| count > 0).map_or(&[], |it| list(it.base as *const i32, count));
    let wide: Vec<i64> = numbers.iter().map(|&number| number.into()).collect();
    call(argument, *unit, |subroutine, [object, unit, status], message| {
        let is_wide = subroutine.flags & Subroutine::WIDE_INTEGERS != 0;
        let numbers = if is_wide { Integers::new(&wide) } else { Integers::new(numbers) };
        let subroutine: extern "C" fn(usize, usize, *const u8, &Integers, usize, *mut u8, usize, usize) =
            unsafe { std::mem::transmute(subroutine.address) };
        subroutine(object, unit, style, &numbers, status, message.as_mut_ptr(), style_bytes, message.len());
    });
}

pub(super) extern "C" fn unformatted(argument: &Argument, unit: &i32) {
    call(argument, *unit, |subroutine, [object, unit, status], message| {
        let subroutine: extern "C" fn(usize, usize, usize, *mut u8, usize) =
            unsafe { std::mem::transmute(subroutine.address) };
        subroutine(object, unit, status, message.as_mut_ptr(), message.len());
    });
}

fn call(&[slot, callee]: &Argument, unit: i32, run: impl FnOnce(&Subroutine, [usize; 3], &mut [u8])) {
    let (address, callee) = unsafe { (*(slot as *const usize), &*(callee as *const Callee)) };
    let (Some(subroutine), Some(parent)) = (callee.ty.subroutine(), libgfortran::transfers().next()) else {
        return;
    };
    let parent = &raw mut *parent;
    let fail = move |failure| unsafe {
        (*callee.outcome).get_or_insert(failure);
        (*parent).give_up();
    };
    if unsafe { (*callee.outcome).is_some() } {
        return;
    }
    if callee.is_ambiguous {
        let message =
            "accc does not support a `read(formatted)` subroutine for a component of a namelist's array";
        return fail(Failure::new(status::CONFLICT, message));
    }
    let described = Object::new(address, field(callee.ty.0, of_type::SIZE), callee.ty.0);
    let object =
        if subroutine.flags & Subroutine::DESCRIBED != 0 { &raw const described as usize } else { address };
    // The low half of each serves a subroutine whose integers have 4 bytes.
    let (unit, mut code, mut message) = (i64::from(unit), 0_i64, [b' '; 256]);
    unsafe { (&raw mut (*parent).has_child).write_volatile(true) };
    run(subroutine, [object, &raw const unit as usize, &raw mut code as usize], &mut message);
    unsafe { (&raw mut (*parent).has_child).write_volatile(false) };
    libgfortran::clear_errno();
    if code as i32 != 0 {
        fail(Failure::new(code as i32, message.trim_ascii_end()));
    }
}

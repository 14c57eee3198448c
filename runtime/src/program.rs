//! What the program's constructors have registered: its targets, its device code and its `declare` data.

use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};

use accc_abi::clause_flags::ALWAYS_IN;
use accc_abi::{Action, DataClause, Image, ImageKind};

use crate::lock;
use crate::records::{Place, Static, Text, list};
use crate::section::Section;

static TARGETS: AtomicI64 = AtomicI64::new(0);
static IMAGES: Mutex<Vec<Static<Image>>> = Mutex::new(Vec::new());
static DECLARATIONS: Mutex<Vec<&'static Declaration>> = Mutex::new(Vec::new());
static DECLARATION_COUNT: AtomicUsize = AtomicUsize::new(0);

/// Up to this size, `declare create` data starts on the device with its initial value, as it does with compilers that
/// make it a device global. Descriptors depend on that.
const INITIAL_VALUE_LIMIT: usize = 64 << 10;

pub(crate) struct Declaration {
    pub(crate) place: Place,
    pub(crate) section: Section,
    pub(crate) copy_in: bool,
    /// It is a descriptor, which each launch that needs it attaches anew.
    pub(crate) is_link: bool,
    pub(crate) initial_value: Option<Vec<u8>>,
}

pub(crate) fn add_targets(targets: i64) {
    TARGETS.fetch_or(targets, Ordering::Relaxed);
}

pub(crate) fn targets() -> i64 {
    TARGETS.load(Ordering::Relaxed)
}

pub(crate) fn is_built_for(target: i64) -> bool {
    targets() & target != 0
}

pub(crate) fn add_image(image: &'static Image) {
    lock(&IMAGES).push(Static(image));
}

pub(crate) fn is_for_sanitizer(image: &Image) -> bool {
    Text::new(image.architecture).read() == accc_abi::SANITIZER_ARCHITECTURE
}

/// Under the sanitizer emu takes the place of any GPU, also for objects that were compiled for one.
pub(crate) fn images() -> Vec<Static<Image>> {
    let mut images = images_from(0);
    if images.iter().any(|image| is_for_sanitizer(image)) {
        images.retain(|image| image.kind == ImageKind::Emu);
    }
    images
}

pub(crate) fn image_count() -> usize {
    lock(&IMAGES).len()
}

/// Those that came after the first `count`.
pub(crate) fn images_from(count: usize) -> Vec<Static<Image>> {
    lock(&IMAGES)[count..].to_vec()
}

pub(crate) fn declare(place: Place, clause: &DataClause) {
    let section = Section::of(clause);
    let Some(span) = section.span() else { return };
    let copy_in = matches!(clause.action, Action::Copy | Action::CopyIn);
    let initial_value = (!copy_in && span.len() <= INITIAL_VALUE_LIMIT)
        .then(|| list(span.start as *const u8, span.len() as i64).to_vec());
    let mut declarations = lock(&DECLARATIONS);
    declarations.push(Box::leak(Box::new(Declaration {
        place,
        section,
        copy_in,
        is_link: clause.flags & ALWAYS_IN != 0,
        initial_value,
    })));
    DECLARATION_COUNT.store(declarations.len(), Ordering::Release);
}

/// A shared library may add declarations while a device is open.
pub(crate) fn declaration(index: usize) -> Option<&'static Declaration> {
    (index < DECLARATION_COUNT.load(Ordering::Acquire)).then(|| lock(&DECLARATIONS)[index])
}

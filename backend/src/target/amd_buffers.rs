//! Buffer instructions take a 32-bit offset for each lane, in place of a 64-bit address. They serve arrays of under
//! 2 GiB. Where only the launch tells the size, the kernel holds its code twice, and chooses at its start.

use crate::kernel::atomics::Native;
use crate::names::mark;
use crate::rewrite::effects::{is_pure, root};
use crate::rewrite::motion::{enclose, function_of};
use crate::rewrite::polynomial::{Expander, Polynomial};
use crate::rewrite::shape::{Access, redirect};
use crate::rewrite::uniform::Uniform;
use accc_ir::{Attribute, Builder, IntTest, Kind, Module, Op, Type, Value};
use std::collections::HashMap;

/// A buffer starts this far below its array. The hardware adds an instruction's constant to the lane's offset without
/// wrapping round, so that offset must not fall below 0 when LLVM takes a constant out of it.
const BIAS: i64 = 1 << 31;
const LARGEST: i64 = BIAS - (1 << 16);
/// Each takes four of about a hundred scalar registers.
const MOST_BUFFERS: usize = 12;
/// A longer kernel is not worth compiling twice.
const MOST_OPERATIONS: usize = 3000;
const FAT_POINTER: u32 = 7;

pub(super) fn use_buffers(code: &Module, kernel: Op, chip: &str) {
    if !matches!(chip, "gfx906" | "gfx1030") {
        kernel.find_all(Kind::ATOMICRMW).into_iter().for_each(add_through_buffer);
    }
    let is_setting_up = |op: &Op| is_pure(*op) || op.is(Kind::ALLOCA);
    let mut work: Vec<Op> = kernel.body().ops().into_iter().skip_while(is_setting_up).collect();
    work.pop();
    let Some(b) = work.first().copied().map(Builder::before) else { return };
    let (uniform, mut fixed, mut tested) = (Uniform::of(kernel), Vec::new(), Vec::new());
    let (mut all_fit, is_short) = (b.bool(true), kernel.walk().len() <= MOST_OPERATIONS);
    let is_made_later =
        |view: Value| view.definition().is_some_and(|made| work.iter().any(|op| op.contains(made)));
    for view in candidates(kernel).into_iter().map(|access| access.view) {
        if fixed.contains(&view) || tested.contains(&view) || is_made_later(view) {
            continue;
        }
        match fits(b, view, &uniform).map(|fits| (fits, fits.as_int())) {
            None | Some((_, Some(0))) => {}
            Some((_, Some(_))) => fixed.push(view),
            Some((fits, None)) => {
                all_fit = b.and(all_fit, fits);
                tested.push(view);
            }
        }
    }
    if fixed.len() > MOST_BUFFERS {
        return;
    }
    let region = enclose(&work);
    if is_short && !tested.is_empty() && fixed.len() + tested.len() <= MOST_BUFFERS {
        let (_, near, far) = Builder::before(region).open_if(all_fit, &[]);
        let copy = near.builder(region.location()).insert(region.duplicate());
        far.builder(region.location()).insert(region);
        [near, far].into_iter().for_each(|block| block.builder(region.location()).scf_yield(&[]));
        convert(code, copy, &[&fixed[..], &tested].concat(), chip);
    }
    convert(code, region, &fixed, chip);
}

/// A load that all lanes make alike is better left to the scalar unit.
fn candidates(scope: Op) -> Vec<Access> {
    let mut known = HashMap::new();
    let mut accesses: Vec<Access> = scope.walk().into_iter().filter_map(Access::of).collect();
    accesses.retain(|it| {
        it.op.is(Kind::MEMREF_STORE) || it.indices.iter().any(|&index| may_vary(index, &mut known))
    });
    accesses
}

fn may_vary(value: Value, known: &mut HashMap<Value, bool>) -> bool {
    if let Some(&varies) = known.get(&value) {
        return varies;
    }
    let varies = match (value.definition(), value.block().and_then(|block| block.parent())) {
        (Some(op), _) if op.is(Kind::GPU_THREAD_ID) || !op.regions().is_empty() => true,
        (Some(op), _) => op.operands().into_iter().any(|operand| may_vary(operand, known)),
        (None, Some(owner)) if owner.is(Kind::FOR) && value == owner.body().argument(0) => {
            may_vary(owner.operand(0), known)
        }
        (None, owner) => !owner.is_some_and(|owner| owner.is(Kind::GPU_FUNC)),
    };
    *known.entry(value).or_insert(varies)
}

fn is_parameter(base: Value) -> bool {
    base.definition().is_none()
        && base.block().and_then(|block| block.parent()).is_some_and(|op| op.is(Kind::GPU_FUNC))
}

/// Whether all of the view lies within [`LARGEST`] bytes of its start; `None` if the kernel's start cannot tell.
fn fits(b: Builder, view: Value, uniform: &Uniform) -> Option<Value> {
    let (element, sizes, strides) = view.ty().as_memref()?;
    if !is_parameter(view.view_base()?) || !matches!(element.size(), 4 | 8) {
        return None;
    }
    let [sizes, strides] = [(sizes, "sizes"), (strides, "strides")].map(|(constants, group)| {
        let mut others = view.definition()?.group(group).into_iter();
        let mut other = || others.next().filter(|&it| uniform.contains(it)).map(|it| b.to_i64(it));
        constants
            .into_iter()
            .map(|it| it.map(|known| b.i64(known)).or_else(&mut other))
            .collect::<Option<Vec<_>>>()
    });
    let (sizes, limit) = (sizes?, b.i64(LARGEST / element.size() as i64));
    let is_below_limit =
        |it: Value| b.and(b.compare(IntTest::Ge, it, b.i64(0)), b.compare(IntTest::Lt, it, limit));
    // Old code declares a dummy array of any length as `a(1)`.
    let mut holds = b.compare(IntTest::Gt, *sizes.first()?, b.i64(1));
    let mut span = b.i64(0);
    for (size, stride) in sizes.into_iter().zip(strides?) {
        let last = b.sub(size, b.i64(1));
        holds = b.and(holds, b.and(is_below_limit(last), is_below_limit(stride)));
        span = b.add(span, b.mul(last, stride));
    }
    Some(b.and(holds, is_below_limit(span)))
}

/// Sends the accesses to `views` in `region` through buffers.
fn convert(code: &Module, region: Op, views: &[Value], chip: &str) {
    // The format of a 32-bit element; and from gfx10 on, a bit that must be set, and a range check by bytes.
    let flags = 7 << 12 | 4 << 15 | if chip.starts_with("gfx1") { 1 << 24 | 3 << 28 } else { 0 };
    let start = Builder::before(region);
    let buffer = |view: &Value| {
        let base = view.view_base().expect("it fits");
        let fields = [
            start.offset_by(base, -BIAS),
            start.int(Type::int(16), 0),
            start.i64(u32::MAX.into()),
            start.i32(flags),
        ];
        (
            *view,
            code.call(start, "llvm.amdgcn.make.buffer.rsrc.p7.p0", &fields, Some(Type::ptr_in(FAT_POINTER)))
                .result(),
        )
    };
    let buffers: HashMap<Value, Value> = views.iter().map(buffer).collect();
    let uniform = Uniform::of(function_of(region));
    let (mut expander, mut redirected) = (Expander::default(), Vec::new());
    for access in candidates(region) {
        let Some((&buffer, (_, offset))) = buffers.get(&access.view).zip(expander.access(access.op)) else {
            continue;
        };
        // The offset fits 32 bits, so its terms may wrap there. What the lanes have in common comes last.
        let b = Builder::before(access.op);
        let narrow = |value: Value| b.convert(value, Type::i32());
        let mut terms = offset.collected(|atom| !uniform.contains(expander.value(atom)));
        let (common, constant) = terms.remove(&Vec::new()).unwrap_or_default().without_constant();
        let term = |(atoms, factor): (&Vec<_>, &Polynomial)| {
            b.mul(narrow(expander.product(b, atoms)), narrow(expander.compute(b, factor)))
        };
        let sum = terms.iter().map(term).fold(b.i32(0), |sum, term| b.add(sum, term));
        let parts = [sum, narrow(b.add(expander.compute(b, &common), b.i64(BIAS))), b.i32(constant as i32)];
        redirected.push((access.op, parts.into_iter().fold(buffer, |address, part| b.offset(address, part))));
    }
    redirected.into_iter().for_each(|(access, address)| redirect(access, address));
}

/// For the sums of singles on arrays of constant shape.
fn add_through_buffer(atomic: Op) {
    let (address, value, base) = (atomic.operand(0), atomic.operand(1), root(atomic.operand(0)));
    let is_plain_sum = Native::of(atomic) == Some(Native::FloatAdd) && atomic.result().is_unused();
    let length = atomic.attribute(mark::ARRAY).and_then(Attribute::as_type).and_then(constant_length);
    if let Some(length) = length.filter(|_| is_plain_sum && value.ty() == Type::f32() && is_parameter(base)) {
        let b = Builder::before(atomic);
        let offset = b.convert(b.sub(b.address_to_int(address), b.address_to_int(base)), Type::i32());
        let flat = b.view(Type::f32(), base, &[b.i64(length)], &[b.i64(1)]);
        let index = b.apply(Kind::SHRUI, &[offset, b.i32(2)]);
        b.op(Kind::AMD_BUFFER_ATOMIC_FADD)
            .group("value", [value])
            .group("memref", [flat])
            .group("indices", [index])
            .build();
        atomic.erase();
    }
}

/// In elements, if it fits.
fn constant_length(view: Type) -> Option<i64> {
    let (element, sizes, strides) = view.as_memref()?;
    let span = sizes
        .iter()
        .zip(strides)
        .try_fold(1, |span, (size, stride)| Some(span + ((*size)? - 1) * stride?))?;
    let is_believable = sizes.first()?.is_some_and(|outermost| outermost > 1) && !sizes.contains(&Some(0));
    (is_believable && span.checked_mul(element.size() as i64)? <= LARGEST).then_some(span)
}

//! cuFFT. On NVIDIA's cards a plan is the library's own, so other code may use it too.

use std::ffi::c_int;
use std::sync::{Arc, Mutex};

use super::fftw::{Layout, Shape, Transform, Type, Variant};
use super::loading::Library;
use super::{Handles, Provider, after_queueing, provider, run_on_host};
use crate::device::Stream;
use crate::error::{Result, or_exit};
use crate::lock;
use crate::records::{Place, list};

/// `cufftResult`, which is `hipfftResult` too.
const INVALID_PLAN: c_int = 1;
const INVALID_TYPE: c_int = 3;
const INVALID_VALUE: c_int = 4;
const EXEC_FAILED: c_int = 6;
const INVALID_SIZE: c_int = 8;

static CUFFT: Library = Library::new(
    &[
        "libcufft.so",
        "libcufft.so.12",
        "libcufft.so.11",
        "libcufft.so.10",
        "/usr/local/cuda/lib64/libcufft.so",
    ],
    "install the CUDA toolkit, and put its libraries in LD_LIBRARY_PATH",
);
static HIPFFT: Library = Library::new(
    &["libhipfft.so", "libhipfft.so.0", "/opt/rocm/lib/libhipfft.so"],
    "install ROCm's hipfft, and put its libraries in LD_LIBRARY_PATH",
);

struct Plan {
    /// `None` until it has been made.
    shape: Option<Shape>,
    stream: Stream,
    transforms: Vec<Arc<Transform>>,
}

static ON_HOST: Mutex<Handles<Plan>> = Mutex::new(Handles::EMPTY);
/// hipFFT's plans are addresses, where programs have room for an `int`.
static ON_AMD: Mutex<Handles<usize>> = Mutex::new(Handles::EMPTY);

/// The status of a failure.
type Outcome<T = ()> = std::result::Result<T, c_int>;

/// What a function's first argument is.
#[derive(Clone, Copy)]
enum First {
    Plan,
    NewPlan,
    Other,
}

fn call_hipfft(name: &str, first: First, mut words: Vec<usize>) -> Result<c_int> {
    let (function, given, mut plan) = (HIPFFT.function(&name.replacen("cu", "hip", 1))?, words[0], 0);
    words[0] = match first {
        First::Plan => match lock(&ON_AMD).get(given) {
            Some(&mut plan) => plan,
            None => return Ok(INVALID_PLAN),
        },
        First::NewPlan => &raw mut plan as usize,
        First::Other => given,
    };
    let status = unsafe { function.call(&words) };
    match first {
        First::NewPlan if status == 0 => unsafe { *(given as *mut c_int) = lock(&ON_AMD).add(plan) as c_int },
        _ if name == "cufftDestroy" => drop(lock(&ON_AMD).remove(given)),
        _ => {}
    }
    Ok(status)
}

fn dispatch(
    name: &'static str,
    first: First,
    words: Vec<usize>,
    on_host: impl FnOnce(Place) -> Outcome,
) -> c_int {
    let place = Place::Routine(name);
    or_exit(place, || {
        let status = match provider(place)? {
            Provider::Nvidia => unsafe { CUFFT.function(name)?.call(&words) },
            Provider::Amd => call_hipfft(name, first, words)?,
            Provider::Host => return Ok(on_host(place).err().unwrap_or(0)),
        };
        after_queueing(place, Stream::DEFAULT).map(|()| status)
    })
}

/// A body says what the function does on the host.
macro_rules! functions {
    ($($name:ident[$first:ident, $place:pat]($($argument:ident: $type:ty),*) $body:block)*) => {
        export! { wrap $(
            fn $name($($argument: $type),*) -> c_int {
                dispatch(stringify!($name), First::$first, vec![$($argument as usize),*], |$place| $body)
            }
        )* }
    };
}

fn packed(lengths: &[c_int], ty: c_int, batch: c_int) -> Outcome<Shape> {
    let none = (std::ptr::null(), 0, 0);
    many(lengths.len() as c_int, lengths.as_ptr(), [none; 2], ty, batch)
}

/// Each side has its extents, stride and distance. Without extents the other two count for nothing.
fn many<T: Copy + Into<i64>>(
    rank: c_int,
    n: *const T,
    sides: [(*const T, T, T); 2],
    ty: c_int,
    batch: T,
) -> Outcome<Shape> {
    if !(1..=3).contains(&rank) || n.is_null() {
        return Err(INVALID_VALUE);
    }
    let read = |first: *const T| list(first, rank.into()).iter().map(|&it| it.into()).collect::<Vec<i64>>();
    let layout = |(extents, stride, distance): (_, T, T)| Layout {
        extents: read(extents),
        stride: stride.into(),
        distance: distance.into(),
    };
    let layouts = sides.iter().all(|side| !side.0.is_null()).then(|| sides.map(layout));
    let shape = Shape { ty: Type(ty), lengths: read(n), layouts, batch: batch.into() };
    match shape {
        _ if !shape.ty.is_known() => Err(INVALID_TYPE),
        _ if shape.batch < 1 || shape.lengths.iter().any(|&length| length < 1) => Err(INVALID_SIZE),
        _ => Ok(shape),
    }
}

fn create(plan: *mut c_int, shape: Option<Shape>) -> Outcome {
    let handle = lock(&ON_HOST).add(Plan { shape, stream: Stream::DEFAULT, transforms: Vec::new() });
    unsafe { plan.as_mut() }.map(|plan| *plan = handle as c_int).ok_or(INVALID_VALUE)
}

fn with_plan<T>(plan: c_int, action: impl FnOnce(&mut Plan) -> T) -> Outcome<T> {
    lock(&ON_HOST).get(plan as usize).map(action).ok_or(INVALID_PLAN)
}

/// FFTW finds its own.
fn needs_no_work_area(size: *mut usize) -> Outcome {
    unsafe { size.as_mut() }.into_iter().for_each(|size| *size = 0);
    Ok(())
}

fn make(plan: c_int, shape: Shape, size: *mut usize) -> Outcome {
    with_plan(plan, |plan| (plan.shape, plan.transforms) = (Some(shape), Vec::new()))
        .and(needs_no_work_area(size))
}

fn execute(place: Place, plan: c_int, ty: Type, input: usize, output: usize, direction: c_int) -> Outcome {
    let (stream, transform) = with_plan(plan, |plan| {
        let shape = plan.shape.as_ref().ok_or(INVALID_PLAN)?;
        if shape.ty != ty || direction.abs() != 1 || input == 0 || output == 0 {
            return Err(INVALID_VALUE);
        }
        let variant = Variant::new(input, output, direction);
        let index = plan
            .transforms
            .iter()
            .position(|known| known.variant == variant)
            .unwrap_or(plan.transforms.len());
        if index == plan.transforms.len() {
            let new = or_exit(place, || Transform::new(shape, variant, input, output));
            plan.transforms.push(Arc::new(new.ok_or(EXEC_FAILED)?));
        }
        Ok((plan.stream, plan.transforms[index].clone()))
    })??;
    or_exit(place, || {
        run_on_host(place, stream, &[("idata", input), ("odata", output)], move || {
            transform.run(input, output)
        })
    });
    Ok(())
}

/// Each shape has four functions: one that creates a plan, one that makes it, and two that estimate its work area.
macro_rules! shapes {
    ($($plan:ident $make:ident $estimate:ident $size:ident($($argument:ident: $type:ty),*) $shape:block)*) => {
        functions! { $(
            $plan[NewPlan, _](plan: *mut c_int, $($argument: $type),*) { create(plan, Some($shape?)) }
            $make[Plan, _](plan: c_int, $($argument: $type,)* size: *mut usize) { make(plan, $shape?, size) }
            $estimate[Other, _]($($argument: $type,)* size: *mut usize) { $shape.and(needs_no_work_area(size)) }
            $size[Plan, _](plan: c_int, $($argument: $type,)* size: *mut usize) { $shape.and(needs_no_work_area(size)) }
        )* }
    };
}

type Ints = *const c_int;
type Longs = *const i64;

shapes! {
    cufftPlan1d cufftMakePlan1d cufftEstimate1d cufftGetSize1d(nx: c_int, ty: c_int, batch: c_int) {
        packed(&[nx], ty, batch)
    }
    cufftPlan2d cufftMakePlan2d cufftEstimate2d cufftGetSize2d(nx: c_int, ny: c_int, ty: c_int) {
        packed(&[nx, ny], ty, 1)
    }
    cufftPlan3d cufftMakePlan3d cufftEstimate3d cufftGetSize3d(nx: c_int, ny: c_int, nz: c_int, ty: c_int) {
        packed(&[nx, ny, nz], ty, 1)
    }
    cufftPlanMany cufftMakePlanMany cufftEstimateMany cufftGetSizeMany(
        rank: c_int, n: Ints, inembed: Ints, istride: c_int, idist: c_int, onembed: Ints, ostride: c_int, odist: c_int,
        ty: c_int, batch: c_int
    ) {
        many(rank, n, [(inembed, istride, idist), (onembed, ostride, odist)], ty, batch)
    }
}

functions! {
    cufftMakePlanMany64[Plan, _](
        plan: c_int, rank: c_int, n: Longs, inembed: Longs, istride: i64, idist: i64, onembed: Longs, ostride: i64,
        odist: i64, ty: c_int, batch: i64, size: *mut usize
    ) {
        make(plan, many(rank, n, [(inembed, istride, idist), (onembed, ostride, odist)], ty, batch)?, size)
    }
    cufftGetSizeMany64[Plan, _](
        plan: c_int, rank: c_int, n: Longs, inembed: Longs, istride: i64, idist: i64, onembed: Longs, ostride: i64,
        odist: i64, ty: c_int, batch: i64, size: *mut usize
    ) {
        many(rank, n, [(inembed, istride, idist), (onembed, ostride, odist)], ty, batch).and(needs_no_work_area(size))
    }
    cufftCreate[NewPlan, _](plan: *mut c_int) { create(plan, None) }
    cufftDestroy[Plan, _](plan: c_int) { lock(&ON_HOST).remove(plan as usize).map(drop).ok_or(INVALID_PLAN) }
    cufftGetSize[Plan, _](plan: c_int, size: *mut usize) { with_plan(plan, |_| needs_no_work_area(size))? }
    cufftSetWorkArea[Plan, _](plan: c_int, area: usize) { with_plan(plan, |_| ()) }
    cufftSetAutoAllocation[Plan, _](plan: c_int, allocates: c_int) { with_plan(plan, |_| ()) }
    cufftSetStream[Plan, _](plan: c_int, stream: usize) { with_plan(plan, |plan| plan.stream = Stream(stream)) }
    cufftExecC2C[Plan, at](plan: c_int, from: usize, to: usize, sign: c_int) { execute(at, plan, Type::C2C, from, to, sign) }
    cufftExecZ2Z[Plan, at](plan: c_int, from: usize, to: usize, sign: c_int) { execute(at, plan, Type::Z2Z, from, to, sign) }
    cufftExecR2C[Plan, at](plan: c_int, from: usize, to: usize) { execute(at, plan, Type::R2C, from, to, -1) }
    cufftExecD2Z[Plan, at](plan: c_int, from: usize, to: usize) { execute(at, plan, Type::D2Z, from, to, -1) }
    cufftExecC2R[Plan, at](plan: c_int, from: usize, to: usize) { execute(at, plan, Type::C2R, from, to, 1) }
    cufftExecZ2D[Plan, at](plan: c_int, from: usize, to: usize) { execute(at, plan, Type::Z2D, from, to, 1) }
}

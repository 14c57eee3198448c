//! The routines of `omp_lib` that programs call without `-fopenmp` too. Each asks the OpenMP runtime, if there is one.

use std::ffi::c_int;
use std::sync::LazyLock;
use std::time::Instant;

use super::weak;

macro_rules! routines {
    ($($fortran:ident = $c:ident($($argument:ident: $type:ty)?) -> $result:ty: $alone:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub(super) extern "C" fn $fortran($($argument: &$type)?) -> $result {
            match weak!($c: fn($(routines!(@type $argument))?) -> $result) {
                Some(routine) => routine($(narrowed(*$argument))?),
                None => $alone,
            }
        }
    )*};
    (@type $argument:ident) => { c_int };
}

fn narrowed(number: impl Into<i64>) -> c_int {
    number.into().clamp(c_int::MIN.into(), c_int::MAX.into()) as c_int
}

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

routines! {
    omp_get_wtime_ = omp_get_wtime() -> f64: START.elapsed().as_secs_f64();
    omp_get_wtick_ = omp_get_wtick() -> f64: 1e-9;
    omp_get_num_procs_ = omp_get_num_procs() -> c_int: std::thread::available_parallelism().map_or(1, usize::from) as c_int;
    omp_get_num_threads_ = omp_get_num_threads() -> c_int: 1;
    omp_get_max_threads_ = omp_get_max_threads() -> c_int: 1;
    omp_get_thread_num_ = omp_get_thread_num() -> c_int: 0;
    omp_get_level_ = omp_get_level() -> c_int: 0;
    omp_in_parallel_ = omp_in_parallel() -> c_int: 0;
    omp_get_dynamic_ = omp_get_dynamic() -> c_int: 0;
    omp_set_num_threads_ = omp_set_num_threads(count: i32) -> (): ();
    omp_set_dynamic_ = omp_set_dynamic(is_dynamic: i32) -> (): ();
    // For default integers and logicals of kind 8.
    omp_set_num_threads_8_ = omp_set_num_threads(count: i64) -> (): ();
    omp_set_dynamic_8_ = omp_set_dynamic(is_dynamic: i64) -> (): ();
    omp_set_max_active_levels_8_ = omp_set_max_active_levels(count: i64) -> (): ();
    omp_get_team_size_8_ = omp_get_team_size(level: i64) -> c_int: 1;
    omp_get_ancestor_thread_num_8_ = omp_get_ancestor_thread_num(level: i64) -> c_int: 0;
    omp_get_place_num_procs_8_ = omp_get_place_num_procs(place: i64) -> c_int: 0;
}

#[unsafe(no_mangle)]
extern "C" fn omp_set_schedule_8_(kind: &c_int, chunk: &i64) {
    weak!(omp_set_schedule: fn(c_int, c_int)).inspect(|routine| routine(*kind, narrowed(*chunk)));
}

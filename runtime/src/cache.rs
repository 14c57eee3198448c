//! How much last-level cache the program's threads have, which decides whether kernels write past it, and how deep chains get.

use std::sync::LazyLock;

/// The C library's figure is the whole socket's on AMD, of which one core reaches a small part.
fn measure() -> Option<i64> {
    let read = |name: &str| {
        std::fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index3/{name}")).ok()
    };
    let kibibytes: i64 = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
    let sharers: u32 =
        read("shared_cpu_map")?.chars().filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum();
    let caches = std::thread::available_parallelism().ok()?.get().div_ceil(sharers.max(1) as usize);
    Some((kibibytes << 10) * caches as i64)
}

/// Where Linux does not say, no array counts as too large for the cache.
pub(crate) fn bytes() -> i64 {
    static BYTES: LazyLock<i64> = LazyLock::new(|| measure().unwrap_or(i64::MAX));
    *BYTES
}

#[unsafe(no_mangle)]
extern "C" fn accc_cache_bytes() -> i64 {
    bytes()
}

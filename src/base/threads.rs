//! How many files are read side by side.

/// A thread reserves up to 128 MiB of address space for its heap before it has read anything, and
/// one file just below the limits needs most of the rest.
const ADDRESS_SPACE_PER_THREAD: u64 = 1 << 30;

/// Under `ulimit -v`, starts no more threads than there is room for. Otherwise they start when
/// first needed, one for each core.
pub fn fit_to_address_space() {
    let Some(bytes) = address_space() else { return };
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    let threads = (bytes / ADDRESS_SPACE_PER_THREAD).clamp(1, cores);
    // If it fails, so will the first use of the pool, and most commands have none.
    let _ = rayon::ThreadPoolBuilder::new().num_threads(threads as usize).build_global();
}

/// `None` where it is unlimited, or the system does not say.
fn address_space() -> Option<u64> {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    limits.split_once("Max address space")?.1.split_whitespace().next()?.parse().ok()
}

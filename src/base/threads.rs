//! How much work is done side by side.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// For work that mostly waits for a server.
const WAITING_THREADS: usize = 16;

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

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For two pieces of work of which one at least mostly waits for a server.
pub fn both<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if address_space().is_some() {
        return (a(), b());
    }
    std::thread::scope(|scope| {
        let b = scope.spawn(b);
        (a(), b.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Maps items whose work mostly waits for a server, and keeps their order. The calling thread
/// takes part, so all is done even where no other can be started.
pub fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || locked(&queue).next();
    let take_turns =
        || std::iter::from_fn(next).for_each(|(item, result)| *result = Some(work(item)));
    let most = address_space().map_or(WAITING_THREADS, |_| 1).min(items.len());
    std::thread::scope(|scope| {
        (1..most).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, take_turns)));
        take_turns();
    });
    results.into_iter().flatten().collect()
}

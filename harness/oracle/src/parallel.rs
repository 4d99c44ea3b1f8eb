//! Spreads the work of one case over threads.

use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};

/// Work of fewer elements is not worth another thread.
const JOB: usize = 1 << 15;
/// Work of this many elements may still be going when the other cases have ended, or may have kept
/// them from starting for want of memory.
const LARGE: usize = 1 << 24;
/// Bytes that one job copies or compares. It is even, so that parts start in step with a poison.
const PART: usize = 1 << 20;

static RUN_THREADS: OnceLock<usize> = OnceLock::new();

/// Lets a large case use `threads`, those of the whole run. Others keep to the caller's rayon pool.
pub fn share_threads(threads: usize) {
    RUN_THREADS.get_or_init(|| threads);
}

fn wider_pool() -> Option<&'static ThreadPool> {
    static POOL: OnceLock<Option<ThreadPool>> = OnceLock::new();
    let threads = *RUN_THREADS.get().filter(|&&threads| threads > rayon::current_num_threads())?;
    POOL.get_or_init(|| ThreadPoolBuilder::new().num_threads(threads).build().ok()).as_ref()
}

/// Calls `job` for each item. `cost` is about the number of elements that one job handles.
pub(crate) fn for_each<I: IndexedParallelIterator>(
    items: I,
    cost: usize,
    job: impl Fn(I::Item) + Sync + Send,
) {
    let is_large = items.len().saturating_mul(cost) >= LARGE;
    let work = || items.with_min_len(JOB.div_ceil(cost.max(1))).for_each(job);
    match is_large.then(wider_pool).flatten() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// Calls `job` with each part of `bytes`.
pub(crate) fn each_part(bytes: &mut [u8], job: impl Fn(&mut [u8]) + Sync + Send) {
    for_each(bytes.par_chunks_mut(PART), PART / 4, job);
}

/// Whether two slices are equal.
pub(crate) fn equal(a: &[u8], b: &[u8]) -> bool {
    let differs = OnceLock::new();
    for_each(a.par_chunks(PART).zip(b.par_chunks(PART)), PART / 4, |(a, b)| {
        if a != b {
            differs.get_or_init(|| ());
        }
    });
    a.len() == b.len() && differs.get().is_none()
}

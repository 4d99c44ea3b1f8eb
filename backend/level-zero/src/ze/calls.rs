//! The function table, with counts of the calls that go through it.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering},
};

use level_zero_sys::Api;

/// The counters, each with what the names of the functions that it counts contain.
const COUNTERS: [(&str, &str); 9] = [
    ("api_calls", "ze"),
    ("allocations", "MemAlloc"),
    ("module_creations", "zeModuleCreate"),
    ("kernel_creations", "zeKernelCreate"),
    ("property_queries", "Properties"),
    ("copies", "AppendMemoryCopy"),
    ("launches", "AppendLaunchKernel"),
    ("barriers", "AppendBarrier"),
    ("waits", "Synchronize"),
];

/// An [`Api`] that counts, so that per-call overhead can be gated with no timing.
pub struct Calls {
    api: Api,
    counts: [AtomicU64; COUNTERS.len()],
}

impl Calls {
    /// With every count at zero.
    pub fn new(api: Api) -> Self {
        Self { api, counts: Default::default() }
    }

    /// The table, for one call of `function`.
    pub(super) fn count(&self, function: &str) -> &Api {
        for ((_, part), count) in COUNTERS.iter().zip(&self.counts) {
            if function.contains(part) {
                count.fetch_add(1, Ordering::Relaxed);
            }
        }
        &self.api
    }

    /// The counts since they were last taken.
    pub fn take_counts(&self) -> BTreeMap<String, u64> {
        let counts = self.counts.iter().map(|count| count.swap(0, Ordering::Relaxed));
        COUNTERS.iter().map(|(name, _)| (*name).to_owned()).zip(counts).collect()
    }
}

//! Allocations that are kept from one case for the next. Each buffer has one to itself, so that a
//! driver which checks bounds can tell them apart.

use std::{collections::VecDeque, sync::Arc};

use level_zero_sys::CallError;

use crate::{
    error::is_out_of_memory,
    ze::{Allocation, Context, Residence},
};

/// Idle bytes that are kept, beyond those of the last case.
const KEPT_BYTES: usize = 32 << 20;
const SMALLEST: usize = 4096;

/// The idle allocations of one context.
pub struct Pool {
    context: Arc<Context>,
    /// The longest unused comes first.
    idle: VecDeque<Allocation>,
}

impl Pool {
    /// An empty pool.
    pub fn new(context: &Arc<Context>) -> Self {
        Self { context: Arc::clone(context), idle: VecDeque::new() }
    }

    /// An allocation of at least `size` bytes.
    pub fn take(&mut self, residence: Residence, size: usize) -> Result<Allocation, CallError> {
        let size = size_class(size, self.context.properties.largest_allocation);
        let found =
            self.idle.iter().rposition(|idle| idle.residence == residence && idle.size == size);
        if let Some(allocation) = found.and_then(|position| self.idle.remove(position)) {
            return Ok(allocation);
        }
        self.shrink_to(KEPT_BYTES);
        match Allocation::new(&self.context, residence, size) {
            Err(error) if is_out_of_memory(error) && !self.idle.is_empty() => {
                self.shrink_to(0);
                Allocation::new(&self.context, residence, size)
            }
            result => result,
        }
    }

    /// Takes back the allocations of a case that has ended. All of them are kept, however large,
    /// so that running it again allocates nothing.
    pub fn give_back(&mut self, allocations: impl IntoIterator<Item = Allocation>) {
        self.shrink_to(KEPT_BYTES);
        self.idle.extend(allocations);
    }

    fn shrink_to(&mut self, most: usize) {
        let mut bytes: usize = self.idle.iter().map(|idle| idle.size).sum();
        while bytes > most
            && let Some(oldest) = self.idle.pop_front()
        {
            bytes -= oldest.size;
        }
    }
}

/// Rounds `size` up by at most a quarter, so that similar cases share allocations. It leaves alone
/// a size that is too large to be kept, or that would then pass the device's `largest`.
fn size_class(size: usize, largest: u64) -> usize {
    if size > KEPT_BYTES {
        return size;
    }
    let step = size.max(SMALLEST).next_power_of_two() / 8;
    let class = size.max(SMALLEST).next_multiple_of(step);
    if class as u64 > largest { size } else { class }
}

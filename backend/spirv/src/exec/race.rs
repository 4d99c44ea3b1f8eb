//! The shadow of a buffer: for each granule, the accesses that a new one could race with.

use std::ops::Range;

use super::order::{Order, Stamp};
use crate::memory::zeroed;
use crate::{Access, MemoryError};

/// Granules start as large as the first access allows, up to this, and split when they must.
const MAX_SHIFT: u32 = 6;

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Granule {
    write: Stamp,
    /// Accesses that conflict only with writes: reads, and a plain write under later atomics.
    read: Stamp,
}

/// An earlier access that nothing orders before a new one.
pub(super) struct Conflict {
    pub(super) offset: usize,
    pub(super) stamp: Stamp,
    pub(super) lane: usize,
}

pub(super) struct Shadow {
    window: Range<usize>,
    /// The logarithm of a granule's bytes.
    shift: u32,
    granules: Vec<Granule>,
}

impl Shadow {
    pub(super) fn new(window: Range<usize>) -> Self {
        Self { window, shift: MAX_SHIFT, granules: Vec::new() }
    }

    /// Makes the granules small enough for accesses whose offsets and lengths have these bits.
    /// All that was recorded lies in `touched`.
    #[inline(always)]
    pub(super) fn fit(&mut self, bits: usize, touched: Range<usize>) -> Result<(), MemoryError> {
        let shift = (bits | self.window.start).trailing_zeros().min(self.shift);
        if shift < self.shift || self.granules.is_empty() {
            self.split(shift, touched)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn split(&mut self, shift: u32, touched: Range<usize>) -> Result<(), MemoryError> {
        let coarse =
            std::mem::replace(&mut self.granules, zeroed((self.window.len() >> shift) + 1)?);
        let ratio = std::mem::replace(&mut self.shift, shift) - shift;
        if !coarse.is_empty() {
            self.indices(touched).for_each(|index| self.granules[index] = coarse[index >> ratio]);
        }
        Ok(())
    }

    #[inline(always)]
    fn indices(&self, bytes: Range<usize>) -> Range<usize> {
        let index = |offset: usize| offset.saturating_sub(self.window.start) >> self.shift;
        index(bytes.start)..index(bytes.end)
    }

    fn offset(&self, index: usize) -> usize {
        self.window.start + (index << self.shift)
    }

    /// Records an access. A write that `changes_nothing` may meet another plain write, since the
    /// result is the same in either order.
    #[inline(always)]
    pub(super) fn record(
        &mut self,
        order: Order,
        access: Access,
        bytes: Range<usize>,
        lane: usize,
        changes_nothing: impl Fn() -> bool,
    ) -> Result<(), Conflict> {
        for index in self.indices(bytes) {
            let Granule { write, read } = self.granules[index];
            let rival = |stamp: Stamp| {
                let lane = order
                    .rival(stamp, lane)
                    .filter(|_| !(is_atomic(access) && is_atomic(stamp.access())))?;
                Some(Conflict { offset: self.offset(index), stamp, lane })
            };
            let is_harmless =
                || access == Access::Write && write.access() == Access::Write && changes_nothing();
            if let Some(conflict) = rival(write).filter(|_| !is_harmless()) {
                return Err(conflict);
            }
            if let Access::Write | Access::AtomicWrite = access
                && let Some(conflict) = rival(read)
            {
                return Err(conflict);
            }
            self.granules[index] = match access {
                // An atomic read must not displace a plain one, with which more can conflict.
                Access::AtomicRead if !is_atomic(read.access()) && !order.is_past(read.time()) => {
                    continue;
                }
                Access::Read | Access::AtomicRead => {
                    Granule { write, read: order.merge(read, access, lane) }
                }
                Access::AtomicWrite if write.access() == Access::Write => {
                    Granule { write: order.merge(write, access, lane), read: read.max(write) }
                }
                Access::Write | Access::AtomicWrite => {
                    Granule { write: order.merge(write, access, lane), read }
                }
            };
        }
        Ok(())
    }

    /// The bytes within `touched` that were read, and those that were written.
    pub(super) fn footprint(&self, touched: Range<usize>) -> [Vec<Range<u64>>; 2] {
        let was_read = |granule: &Granule| {
            granule.read != Stamp::default() || is_atomic(granule.write.access())
        };
        let was_written = |granule: &Granule| granule.write != Stamp::default();
        [self.ranges(touched.clone(), was_read), self.ranges(touched, was_written)]
    }

    fn ranges(
        &self,
        touched: Range<usize>,
        selected: impl Fn(&Granule) -> bool,
    ) -> Vec<Range<u64>> {
        let indices = self.indices(touched);
        let mut start = indices.start;
        let mut ranges = Vec::new();
        for run in self.granules[indices].chunk_by(|a, b| selected(a) == selected(b)) {
            if selected(&run[0]) {
                ranges.push(self.offset(start) as u64..self.offset(start + run.len()) as u64);
            }
            start += run.len();
        }
        ranges
    }
}

#[inline(always)]
fn is_atomic(access: Access) -> bool {
    matches!(access, Access::AtomicRead | Access::AtomicWrite)
}

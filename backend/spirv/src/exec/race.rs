//! The shadow of a buffer: for each granule, the accesses that a new one could race with.

use std::ops::Range;

use super::lanes::CHUNK;
use super::order::{Order, Stamp};
use crate::memory::zeroed;
use crate::{Access, MemoryError};

/// Granules start as large as the first access allows, up to this, and split when they must.
const MAX_SHIFT: u32 = 6;
/// The granules in a page. Pages are made as they are needed, so huge strides cost little.
const PAGE: usize = 256;
const MAX_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, Default, PartialEq, bytemuck::Zeroable)]
struct Granule {
    write: Stamp,
    /// Accesses that conflict only with writes: reads, and a plain write under later atomics.
    read: Stamp,
}

type Page = [Granule; PAGE];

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
    pages: Vec<Option<Box<Page>>>,
    pages_made: usize,
}

impl Shadow {
    pub(super) fn new(window: Range<usize>) -> Self {
        Self { window, shift: MAX_SHIFT, pages: Vec::new(), pages_made: 0 }
    }

    /// Makes the granules small enough for accesses whose offsets and lengths have these bits.
    #[inline(always)]
    pub(super) fn fit(&mut self, bits: usize) -> Result<(), MemoryError> {
        let shift = (bits | self.window.start).trailing_zeros().min(self.shift);
        if shift < self.shift || self.pages.is_empty() {
            self.split(shift)?;
        }
        check_size(self.pages_made)
    }

    #[cold]
    fn split(&mut self, shift: u32) -> Result<(), MemoryError> {
        let ratio = 1 << (self.shift - shift);
        check_size(self.pages_made * ratio)?;
        let pages = zeroed((self.window.len() >> shift) / PAGE + 1)?;
        let fine = Self { window: self.window.clone(), shift, pages, pages_made: 0 };
        for (index, &granule) in std::mem::replace(self, fine).granules() {
            (index * ratio..(index + 1) * ratio).for_each(|part| *self.granule(part) = granule);
        }
        Ok(())
    }

    /// The granules that were accessed, in order, with their indices.
    fn granules(&self) -> impl Iterator<Item = (usize, &Granule)> {
        let pages = self.pages.iter().enumerate();
        let made = pages.filter_map(|(number, page)| Some((number * PAGE..).zip(page.as_deref()?)));
        made.flatten().filter(|(_, granule)| **granule != Granule::default())
    }

    #[inline(always)]
    fn page(&mut self, index: usize) -> &mut Page {
        self.pages[index / PAGE].get_or_insert_with(|| {
            self.pages_made += 1;
            bytemuck::zeroed_box()
        })
    }

    #[inline(always)]
    fn granule(&mut self, index: usize) -> &mut Granule {
        &mut self.page(index)[index % PAGE]
    }

    #[inline(always)]
    fn index(&self, offset: usize) -> usize {
        (offset - self.window.start) >> self.shift
    }

    fn offset(&self, index: usize) -> usize {
        self.window.start + (index << self.shift)
    }

    /// Records a whole chunk's plain accesses to adjacent granules, unless any has company.
    /// Returns whether it did.
    #[inline(always)]
    pub(super) fn record_run(
        &mut self,
        order: Order,
        access: Access,
        start: usize,
        len: usize,
        chunk: usize,
    ) -> bool {
        if len != 1 << self.shift {
            return false;
        }
        let index = self.index(start);
        let Some(granules) = self.page(index)[index % PAGE..].first_chunk_mut::<CHUNK>() else {
            return false;
        };
        let mut all_alone = true;
        for (lane, granule) in granules.iter().enumerate() {
            all_alone &= granule.is_alone(order, chunk * CHUNK + lane);
        }
        if all_alone {
            for (lane, granule) in granules.iter_mut().enumerate() {
                granule.claim(order, access, chunk * CHUNK + lane);
            }
        }
        all_alone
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
        for index in self.index(bytes.start)..self.index(bytes.end) {
            let granule = self.granule(index);
            if !is_atomic(access) && granule.is_alone(order, lane) {
                granule.claim(order, access, lane);
            } else if let Err((stamp, lane)) = granule.share(order, access, lane, &changes_nothing)
            {
                return Err(Conflict { offset: self.offset(index), stamp, lane });
            }
        }
        Ok(())
    }

    /// The bytes that were read, and those that were written.
    pub(super) fn footprint(&self) -> [Vec<Range<u64>>; 2] {
        let mut footprint = [Vec::<Range<u64>>::new(), Vec::new()];
        self.granules().for_each(|(index, Granule { write, read })| {
            let was = [
                *read != Stamp::default() || is_atomic(write.access()),
                *write != Stamp::default(),
            ];
            let bytes = self.offset(index) as u64..self.offset(index + 1) as u64;
            for (ranges, _) in footprint.iter_mut().zip(was).filter(|(_, was)| *was) {
                match ranges.last_mut() {
                    Some(last) if last.end == bytes.start => last.end = bytes.end,
                    _ => ranges.push(bytes.clone()),
                }
            }
        });
        footprint
    }
}

impl Granule {
    /// Whether every earlier access is this lane's own or ordered before the whole work-group.
    #[inline(always)]
    fn is_alone(&self, order: Order, lane: usize) -> bool {
        order.is_past_or_own(self.write, lane) & order.is_past_or_own(self.read, lane)
    }

    /// Records a plain access that is alone.
    #[inline(always)]
    fn claim(&mut self, order: Order, access: Access, lane: usize) {
        let slot = if access == Access::Write { &mut self.write } else { &mut self.read };
        *slot = Stamp::new(order.now, access, [lane; 2]);
    }

    /// Records any access, or returns the stamp and lane that it races with.
    fn share(
        &mut self,
        order: Order,
        access: Access,
        lane: usize,
        changes_nothing: &dyn Fn() -> bool,
    ) -> Result<(), (Stamp, usize)> {
        let Self { write, read } = *self;
        let rival = |stamp: Stamp| {
            let both_atomic = is_atomic(access) && is_atomic(stamp.access());
            Some((stamp, order.rival(stamp, lane).filter(|_| !both_atomic)?))
        };
        let is_harmless =
            || access == Access::Write && write.access() == Access::Write && changes_nothing();
        rival(write).filter(|_| !is_harmless()).map_or(Ok(()), Err)?;
        if let Access::Write | Access::AtomicWrite = access {
            rival(read).map_or(Ok(()), Err)?;
        }
        match access {
            // An atomic read must not displace a plain one, with which more can conflict.
            Access::AtomicRead if !is_atomic(read.access()) && !order.is_past(read.time()) => {}
            Access::Read | Access::AtomicRead => self.read = order.merge(read, access, lane),
            Access::AtomicWrite if write.access() == Access::Write => {
                *self = Self { write: order.merge(write, access, lane), read: read.max(write) };
            }
            Access::Write | Access::AtomicWrite => self.write = order.merge(write, access, lane),
        }
        Ok(())
    }
}

#[inline(always)]
fn check_size(pages: usize) -> Result<(), MemoryError> {
    let bytes = pages * size_of::<Page>();
    if bytes > MAX_BYTES { Err(MemoryError::OutOfMemory(bytes as u64)) } else { Ok(()) }
}

#[inline(always)]
fn is_atomic(access: Access) -> bool {
    matches!(access, Access::AtomicRead | Access::AtomicWrite)
}

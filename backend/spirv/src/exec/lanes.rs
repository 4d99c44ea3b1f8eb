//! Sets of work-items. Each has a lane, its linear id in the work-group, and 16 lanes make a chunk.

use std::ops::{BitAnd, BitOr, Range, Sub};

pub(super) const CHUNK: usize = 16;
pub(crate) const MAX_LANES: usize = 1024;
pub(super) const MAX_CHUNKS: usize = MAX_LANES / CHUNK;
const WORDS: usize = MAX_LANES / 64;

/// Builds a chunk. Unlike `array::from_fn` it is always inlined, so it takes on the caller's CPU
/// features.
#[inline(always)]
pub(super) fn chunk_of<T: Copy + Default>(mut f: impl FnMut(usize) -> T) -> [T; CHUNK] {
    let mut chunk = [T::default(); CHUNK];
    for (lane, value) in chunk.iter_mut().enumerate() {
        *value = f(lane);
    }
    chunk
}

/// Whether a chunk's bits include a lane.
#[inline(always)]
pub(super) fn has(bits: u16, lane: usize) -> bool {
    bits & 1 << lane != 0
}

/// The lanes in a chunk's bits.
#[inline(always)]
pub(super) fn lanes_in(mut bits: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % CHUNK);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// One bit for each lane.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Mask([u64; WORDS]);

impl Mask {
    pub(super) const ALL: Self = Self([!0; WORDS]);

    #[inline(always)]
    pub(super) fn chunk(&self, chunk: usize) -> u16 {
        (self.0[chunk / 4 % WORDS] >> (chunk % 4 * CHUNK)) as u16
    }

    #[inline(always)]
    pub(super) fn add_chunk(&mut self, chunk: usize, bits: u16) {
        self.0[chunk / 4 % WORDS] |= u64::from(bits) << (chunk % 4 * CHUNK);
    }

    /// The bits of the sub-group of this size that starts at `first`.
    #[inline(always)]
    pub(super) fn sub_group(&self, first: usize, size: usize) -> u64 {
        self.0[first / 64 % WORDS] >> (first % 64) & ((1 << size) - 1)
    }

    #[inline(always)]
    pub(super) fn contains(&self, lane: usize) -> bool {
        self.0.get(lane / 64).is_some_and(|word| word >> (lane % 64) & 1 != 0)
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, lane: usize) {
        self.0[lane / 64] |= 1 << (lane % 64);
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    pub(super) fn first(&self) -> Option<usize> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(word * 64 + self.0[word].trailing_zeros() as usize)
    }

    #[inline(always)]
    fn combine(mut self, other: Self, f: impl Fn(u64, u64) -> u64) -> Self {
        for index in 0..WORDS {
            self.0[index] = f(self.0[index], other.0[index]);
        }
        self
    }
}

impl FromIterator<usize> for Mask {
    fn from_iter<I: IntoIterator<Item = usize>>(lanes: I) -> Self {
        let mut mask = Self::default();
        lanes.into_iter().for_each(|lane| mask.insert(lane));
        mask
    }
}

impl BitAnd for Mask {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        self.combine(other, |a, b| a & b)
    }
}

impl BitOr for Mask {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        self.combine(other, |a, b| a | b)
    }
}

impl Sub for Mask {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }
}

/// A mask that is not empty, with what loops over it need.
#[derive(Debug, Clone, Copy)]
pub(super) struct Lanes {
    pub(super) mask: Mask,
    pub(super) first: usize,
    last: usize,
    pub(super) count: usize,
}

impl Lanes {
    /// Only the first `size` lanes may be in the mask.
    #[inline(always)]
    pub(super) fn new(mask: Mask, size: usize) -> Self {
        let (mut first, mut last, mut count) = (MAX_LANES, 0, 0);
        for (index, &word) in mask.0.iter().enumerate().take(size.div_ceil(64)) {
            if word != 0 {
                first = first.min(index * 64 + word.trailing_zeros() as usize);
                last = index * 64 + word.ilog2() as usize;
                count += word.count_ones() as usize;
            }
        }
        Self { mask, first, last, count }
    }

    /// The chunks from the first lane's to the last lane's.
    #[inline(always)]
    pub(super) fn chunks(&self) -> Range<usize> {
        self.first / CHUNK..self.last / CHUNK + 1
    }

    #[inline(always)]
    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        self.within(self.first..self.last + 1)
    }

    #[inline(always)]
    pub(super) fn within(&self, lanes: Range<usize>) -> impl Iterator<Item = usize> {
        lanes.filter(|&lane| self.mask.contains(lane))
    }

    /// The lanes of each group of `size`, from the first lane's group to the last lane's.
    #[inline(always)]
    pub(super) fn groups(&self, size: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let shift = size.trailing_zeros();
        (self.first >> shift..(self.last >> shift) + 1)
            .map(move |group| group << shift..(group + 1) << shift)
    }
}

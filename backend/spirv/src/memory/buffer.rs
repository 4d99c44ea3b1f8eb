//! Bytes, and for each byte whether anything has written it.

use std::ops::Range;

use crate::MemoryError;

/// The contents of an allocation or of a local or constant variable.
#[derive(Debug, Default)]
pub(crate) struct Buffer {
    pub(crate) bytes: Vec<u8>,
    pub(crate) written: Written,
    /// The bytes that kernels may touch.
    pub(crate) window: Range<usize>,
    /// The host's name for it.
    pub(crate) label: Option<String>,
}

impl Buffer {
    pub(crate) fn new(size: u64) -> Result<Self, MemoryError> {
        let len = usize::try_from(size).map_err(|_| MemoryError::OutOfMemory(size))?;
        let bytes = zeroed(len)?;
        let written = Written { bits: zeroed(len / 64 + 2)?, prefix: 0 };
        Ok(Self { bytes, written, window: 0..len, label: None })
    }

    pub(crate) fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
        self.written.set(offset..offset + bytes.len(), true);
    }
}

/// Zeroed memory, which the system hands over only as it is touched.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>, MemoryError> {
    bytemuck::try_zeroed_vec(len)
        .map_err(|()| MemoryError::OutOfMemory(len.saturating_mul(size_of::<T>()) as u64))
}

/// One bit for each byte of a buffer: whether it is initialised.
#[derive(Debug, Default)]
pub(crate) struct Written {
    bits: Vec<u64>,
    /// Every byte before this one is initialised, which answers most questions at once.
    prefix: usize,
}

impl Written {
    /// Whether all bytes before `end` are known to be initialised, without looking at them.
    #[inline]
    pub(crate) fn covers(&self, end: usize) -> bool {
        end <= self.prefix
    }

    #[inline]
    pub(crate) fn all(&self, range: Range<usize>) -> bool {
        self.covers(range.end) || words(range).all(|(word, bits)| self.bits[word] & bits == bits)
    }

    #[inline]
    pub(crate) fn set(&mut self, range: Range<usize>, initialised: bool) {
        if !initialised {
            self.prefix = self.prefix.min(range.start);
            words(range).for_each(|(word, bits)| self.bits[word] &= !bits);
        } else if !self.covers(range.end) {
            let extends_prefix = range.start <= self.prefix;
            words(range).for_each(|(word, bits)| self.bits[word] |= bits);
            if extends_prefix {
                self.prefix = self.run_end(self.prefix, usize::MAX, true);
            }
        }
    }

    /// The parts of `range` that are not initialised.
    pub(crate) fn gaps(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let mut gaps = Vec::new();
        let mut start = self.run_end(range.start.max(self.prefix), range.end, true);
        while start < range.end {
            let end = self.run_end(start, range.end, false);
            gaps.push(start..end);
            start = self.run_end(end, range.end, true);
        }
        gaps
    }

    /// The first byte from `at` whose bit is not `value`, or `limit`. The spare word at the end of
    /// `bits` is never set, so a run of ones always ends.
    fn run_end(&self, mut at: usize, limit: usize, value: bool) -> usize {
        while at < limit {
            let word = self.bits[at / 64];
            let different = (if value { !word } else { word }) >> (at % 64);
            if different != 0 {
                return limit.min(at + different.trailing_zeros() as usize);
            }
            at = (at / 64 + 1) * 64;
        }
        limit
    }
}

/// The words that hold a range's bits, each with its share of them.
#[inline]
fn words(range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let last = if range.is_empty() { 0 } else { range.end.div_ceil(64) };
    (range.start / 64..last).map(move |word| {
        let skipped = range.start.saturating_sub(word * 64);
        let spare = (word * 64 + 64).saturating_sub(range.end);
        (word, (!0 << skipped) & (!0 >> spare))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_are_what_was_never_written_or_was_forgotten() {
        let mut written = Buffer::new(300).unwrap().written;
        written.set(70..200, true);
        written.set(0..70, true);
        assert!(written.covers(200) && !written.covers(201));
        written.set(63..65, false);
        assert_eq!(written.gaps(10..290), [63..65, 200..290]);
        assert!(written.all(65..200) && !written.all(64..66));
    }
}

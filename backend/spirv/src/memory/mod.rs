//! Device memory: allocations at virtual addresses, which the driver copies into and out of.

pub(crate) mod address;
mod buffer;

use std::collections::VecDeque;
use std::ops::Range;

use crate::MemoryError;
use address::{TAGS, Tag};
pub(crate) use buffer::{Buffer, zeroed};

/// All allocations of one device. Their addresses mean nothing to the host, are aligned to any
/// power of two that a caller could ask for, and lie terabytes apart.
#[derive(Debug)]
pub struct Memory {
    slots: Vec<Option<Buffer>>,
    /// Freed slots are reused as late as possible, so that a stale pointer stays invalid.
    freed: VecDeque<usize>,
}

impl Default for Memory {
    fn default() -> Self {
        Self { slots: vec![None], freed: VecDeque::new() }
    }
}

impl Memory {
    /// Makes an uninitialised allocation and returns its address.
    pub fn allocate(&mut self, size: u64) -> Result<u64, MemoryError> {
        let buffer = Buffer::new(size)?;
        let slot = if self.slots.len() < TAGS {
            self.slots.push(None);
            self.slots.len() - 1
        } else {
            self.freed.pop_front().ok_or(MemoryError::OutOfMemory(size))?
        };
        self.slots[slot] = Some(buffer);
        Ok(Tag::Allocation(slot).base())
    }

    /// Frees the allocation that starts at `address`.
    pub fn free(&mut self, address: u64) -> Result<(), MemoryError> {
        match self.locate(address, 0) {
            Ok((slot, _, range)) if range.start == 0 => {
                self.slots[slot] = None;
                self.freed.push_back(slot);
                Ok(())
            }
            _ => Err(MemoryError::NotAllocated(address)),
        }
    }

    /// Confines kernels to one part of an allocation, and names it in findings, whose offsets then
    /// count from `address`. Copies still reach the whole allocation.
    pub fn declare(&mut self, address: u64, len: u64, label: &str) -> Result<(), MemoryError> {
        let (buffer, range) = self.locate_mut(address, len)?;
        buffer.window = range;
        buffer.label = Some(label.into());
        Ok(())
    }

    /// The addresses of the live allocation that `address` was derived from.
    pub fn allocation(&self, address: u64) -> Option<Range<u64>> {
        let base = Tag::of(address).base();
        let (_, buffer, _) = self.locate(base, 0).ok()?;
        Some(base..base + buffer.bytes.len() as u64)
    }

    /// The bytes at `address`. Those never written are zero.
    pub fn read(&self, address: u64, len: u64) -> Result<&[u8], MemoryError> {
        let (_, buffer, range) = self.locate(address, len)?;
        Ok(&buffer.bytes[range])
    }

    /// Copies bytes in, and marks them as initialised.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryError> {
        self.overwrite(address, bytes.len() as u64).map(|target| target.copy_from_slice(bytes))
    }

    /// Marks bytes as initialised and lends them to the caller to fill.
    pub fn overwrite(&mut self, address: u64, len: u64) -> Result<&mut [u8], MemoryError> {
        let (buffer, range) = self.locate_mut(address, len)?;
        buffer.written.set(range.clone(), true);
        Ok(&mut buffer.bytes[range])
    }

    /// Copies within the device. Uninitialised bytes stay so in the copy.
    pub fn copy(&mut self, to: u64, from: u64, len: u64) -> Result<(), MemoryError> {
        let gaps = self.uninitialised(from, len)?;
        let bytes = self.read(from, len)?.to_vec();
        self.write(to, &bytes)?;
        gaps.into_iter().try_for_each(|gap| self.forget(to + gap.start, gap.end - gap.start))
    }

    /// Marks bytes as uninitialised again.
    pub fn forget(&mut self, address: u64, len: u64) -> Result<(), MemoryError> {
        let (buffer, range) = self.locate_mut(address, len)?;
        buffer.written.set(range, false);
        Ok(())
    }

    /// The parts of a range that nothing has written, as offsets from `address`.
    pub fn uninitialised(&self, address: u64, len: u64) -> Result<Vec<Range<u64>>, MemoryError> {
        let (_, buffer, range) = self.locate(address, len)?;
        let relative = |at: usize| (at - range.start) as u64;
        let gaps = buffer.written.gaps(range.clone());
        Ok(gaps.into_iter().map(|gap| relative(gap.start)..relative(gap.end)).collect())
    }

    pub(crate) fn buffer_mut(&mut self, slot: usize) -> Option<&mut Buffer> {
        self.slots.get_mut(slot)?.as_mut()
    }

    fn locate(
        &self,
        address: u64,
        len: u64,
    ) -> Result<(usize, &Buffer, Range<usize>), MemoryError> {
        let missing = MemoryError::NotAllocated(address);
        let Tag::Allocation(slot) = Tag::of(address) else { return Err(missing) };
        let buffer = self.slots.get(slot).and_then(Option::as_ref).ok_or(missing)?;
        let (offset, size) = (address::offset(address), buffer.bytes.len() as u64);
        match u64::try_from(offset).ok().and_then(|start| start.checked_add(len)) {
            Some(end) if end <= size => Ok((slot, buffer, offset as usize..end as usize)),
            _ => Err(MemoryError::OutOfRange { offset, len, size }),
        }
    }

    fn locate_mut(
        &mut self,
        address: u64,
        len: u64,
    ) -> Result<(&mut Buffer, Range<usize>), MemoryError> {
        let (slot, _, range) = self.locate(address, len)?;
        Ok((self.buffer_mut(slot).ok_or(MemoryError::NotAllocated(address))?, range))
    }
}

/// The number that up to eight bytes hold.
#[inline(always)]
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    let mut padded = [0; 8];
    padded[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(padded)
}

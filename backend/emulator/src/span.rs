//! A run of bytes that a command names, and the driver's only access to the host's memory.

#![expect(unsafe_code, reason = "reads and writes through the host's pointers")]

use std::{ffi::c_void, ops::Range, ptr, slice};

use xxhash_rust::xxh3::xxh3_64;

/// Whether an address is one of the engine's, which carry a tag in the bits that no host uses.
pub fn is_virtual(address: u64) -> bool {
    address >> 48 != 0
}

/// Bytes of the host's or the engine's memory.
#[derive(Clone, Copy)]
pub struct Span {
    address: u64,
    len: u64,
}

impl Span {
    /// # Safety
    /// Unless `start` is an engine address, the bytes are valid whenever the span is read, and
    /// writable whenever it is written. For a command, Level Zero makes that the host's duty.
    pub unsafe fn new(start: *const c_void, len: usize) -> Self {
        Self { address: start.expose_provenance() as u64, len: len as u64 }
    }

    pub fn address(self) -> u64 {
        self.address
    }

    pub fn len(self) -> u64 {
        self.len
    }

    pub fn range(self) -> Range<u64> {
        self.address..self.address.saturating_add(self.len)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.address.max(other.address) < self.range().end.min(other.range().end)
    }

    fn host_pointer(self) -> Option<*mut u8> {
        (!is_virtual(self.address)).then(|| ptr::with_exposed_provenance_mut(self.address as usize))
    }

    /// Lends the bytes, if they are the host's.
    pub fn read<T>(self, with: impl FnOnce(&[u8]) -> T) -> Option<T> {
        // SAFETY: valid by the contract of `new`.
        Some(with(unsafe { slice::from_raw_parts(self.host_pointer()?, self.len as usize) }))
    }

    /// Lends the bytes for writing, if they are the host's.
    pub fn write<T>(self, with: impl FnOnce(&mut [u8]) -> T) -> Option<T> {
        // SAFETY: valid by the contract of `new`. A copy, which alone lends two spans at once, is
        // refused if they overlap.
        Some(with(unsafe { slice::from_raw_parts_mut(self.host_pointer()?, self.len as usize) }))
    }

    /// A hash of the bytes, if they are the host's.
    pub fn fingerprint(self) -> Option<u64> {
        self.read(xxh3_64)
    }
}

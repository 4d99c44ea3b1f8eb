//! The layout of an address: a 16-bit tag that names a buffer, and 48 bits of position.
//!
//! Pointer arithmetic never changes the tag, so a pointer that strays keeps the name of the buffer
//! that it came from and cannot land in another.

const TAG_SHIFT: u32 = 48;
const TAG_BITS: u64 = !0 << TAG_SHIFT;
/// Buffers start in the middle of their window, so that negative offsets stay inside it.
const START: u64 = 1 << (TAG_SHIFT - 1);

/// The number of tags for allocations, and the number for a kernel's own objects.
pub(crate) const TAGS: usize = 1 << 15;

/// The buffer that an address belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tag {
    /// A slot of [`Memory`](super::Memory). Slot 0 is the null pointer's and stays empty.
    Allocation(usize),
    /// A variable or local argument of the running kernel.
    Object(usize),
}

impl Tag {
    pub(crate) fn of(address: u64) -> Self {
        let tag = (address >> TAG_SHIFT) as usize;
        tag.checked_sub(TAGS).map_or(Self::Allocation(tag), Self::Object)
    }

    /// The address of the buffer's first byte.
    pub(crate) fn base(self) -> u64 {
        let tag = match self {
            Self::Allocation(slot) => slot,
            Self::Object(index) => TAGS + index,
        };
        (tag as u64) << TAG_SHIFT | START
    }
}

/// Bytes from the start of the address's buffer.
pub(crate) fn offset(address: u64) -> i64 {
    (address & !TAG_BITS).wrapping_sub(START) as i64
}

/// Moves a pointer. One that would leave its window stops at the window's edge, far out of bounds.
#[inline(always)]
pub(crate) fn advance(address: u64, bytes: u64) -> u64 {
    let moved = address.wrapping_add(bytes);
    if (moved ^ address) & TAG_BITS == 0 { moved } else { address & TAG_BITS }
}

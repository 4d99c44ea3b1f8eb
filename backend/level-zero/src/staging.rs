//! The host's side of a transfer, in the kind of memory that the case asks for.

#![expect(unsafe_code, reason = "maps a file")]

use std::{ffi::c_void, io::Write};

use memmap2::Mmap;
use opconform_backend::HostMemory;

use crate::{
    error::Failure,
    pool::Pool,
    ze::{Allocation, Residence},
};

/// Memory that stands for a slot while the device runs.
pub enum Staging {
    /// The slot itself.
    Slot,
    Pinned(Allocation),
    Mapped(Mmap),
}

impl Staging {
    /// Memory of that kind, holding the bytes of `slot`.
    pub fn new(memory: HostMemory, slot: &[u8], pool: &mut Pool) -> Result<Self, Failure> {
        Ok(match memory {
            HostMemory::Heap => Self::Slot,
            HostMemory::Pinned => {
                let mut pinned = pool.take(Residence::Host, slot.len())?;
                pinned.host_bytes()[..slot.len()].copy_from_slice(slot);
                Self::Pinned(pinned)
            }
            HostMemory::Mapped => {
                let mut file = tempfile::tempfile()?;
                file.write_all(slot)?;
                // SAFETY: the file has no name, so nothing else can change it.
                Self::Mapped(unsafe { Mmap::map(&file) }?)
            }
        })
    }

    /// The address that the device copies from or to.
    pub fn address(&self, slot: &mut [u8]) -> *mut c_void {
        match self {
            Self::Slot => slot.as_mut_ptr().cast(),
            Self::Pinned(pinned) => pinned.address(0),
            Self::Mapped(mapping) => mapping.as_ptr().cast_mut().cast(),
        }
    }

    /// Brings into `slot` what the device has copied here.
    pub fn copy_to(&mut self, slot: &mut [u8]) {
        if let Self::Pinned(pinned) = self {
            slot.copy_from_slice(&pinned.host_bytes()[..slot.len()]);
        }
    }

    /// The part of it that belongs to the pool.
    pub fn into_allocation(self) -> Option<Allocation> {
        match self {
            Self::Pinned(pinned) => Some(pinned),
            Self::Slot | Self::Mapped(_) => None,
        }
    }
}

//! Allocations on the device, and of host memory that the driver has pinned.

#![expect(unsafe_code, reason = "calls the driver")]

use std::{ffi::c_void, ptr, slice, sync::Arc};

use level_zero_sys::*;

use super::{Context, context::Owned};

/// A cache line, which is also enough for the widest vector.
const ALIGNMENT: usize = 128;

/// Where an allocation lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Residence {
    Device,
    Host,
}

/// Memory from the driver.
pub struct Allocation {
    memory: Owned<c_void>,
    pub residence: Residence,
    pub size: usize,
}

impl Allocation {
    /// Allocates `size` bytes. Past the device's usual limit, it asks the driver to relax that.
    pub fn new(
        context: &Arc<Context>,
        residence: Residence,
        size: usize,
    ) -> Result<Self, CallError> {
        let relaxed = ze_relaxed_allocation_limits_exp_desc_t {
            stype: ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
            pNext: ptr::null(),
            flags: ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE,
        };
        let is_large = size as u64 > context.properties.largest_allocation;
        let next = if is_large { (&raw const relaxed).cast() } else { ptr::null() };
        let on_device = ze_device_mem_alloc_desc_t {
            stype: ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
            pNext: next,
            ..Default::default()
        };
        let on_host = ze_host_mem_alloc_desc_t {
            stype: ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
            pNext: next,
            ..Default::default()
        };
        let Context { calls, handle, device, .. } = &**context;
        // SAFETY: the descriptors outlive the call, and `zeMemFree` releases both kinds.
        let memory = unsafe {
            let allocate = |to| match residence {
                Residence::Device => {
                    ze!(calls, zeMemAllocDevice(*handle, &on_device, size, ALIGNMENT, *device, to))
                }
                Residence::Host => {
                    ze!(calls, zeMemAllocHost(*handle, &on_host, size, ALIGNMENT, to))
                }
            };
            Owned::new(context, allocate, |it, memory| ze!(it.calls, zeMemFree(it.handle, memory)))
        }?;
        if residence == Residence::Host {
            // SAFETY: the host may write all of it. This makes it valid to view as bytes.
            unsafe { memory.handle.cast::<u8>().write_bytes(0, size) };
        }
        Ok(Self { memory, residence, size })
    }

    /// The address of the byte at `offset`, for the driver.
    pub fn address(&self, offset: usize) -> *mut c_void {
        self.memory.handle.wrapping_byte_add(offset)
    }

    /// The contents, if it is host memory; otherwise nothing.
    pub fn host_bytes(&mut self) -> &mut [u8] {
        match self.residence {
            // SAFETY: it is initialised, and whoever hands it to the device waits before using it.
            Residence::Host => unsafe {
                slice::from_raw_parts_mut(self.address(0).cast(), self.size)
            },
            Residence::Device => &mut [],
        }
    }
}

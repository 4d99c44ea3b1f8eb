//! Entry points for allocations.

use std::{ffi::c_void, ptr};

use level_zero_sys::*;

use super::arguments::*;
use crate::{
    context::Context,
    error::{Result, at_most},
    memory::{Kind, Request},
};

/// Whether a chain of extensions lifts the limit on an allocation's size.
///
/// # Safety
/// `next` is null, or the start of a valid chain.
unsafe fn is_relaxed(next: *const c_void) -> bool {
    let mut next = next.cast::<Head>();
    // SAFETY: each link is null or valid, and is the structure that its stype names.
    unsafe {
        while let Some(head) = next.as_ref() {
            if head.stype == ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC {
                let flags = (*next.cast::<ze_relaxed_allocation_limits_exp_desc_t>()).flags;
                return flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE != 0;
            }
            next = head.next;
        }
    }
    false
}

fn allocate(context: &mut Context, request: &Request) -> Result<*mut c_void> {
    context.allocate(request).map(|address| ptr::with_exposed_provenance_mut(address as usize))
}

entry_points! {
    fn zeMemAllocDevice(
        owner: ze_context_handle_t,
        desc: *const ze_device_mem_alloc_desc_t,
        size: usize,
        alignment: usize,
        device: ze_device_handle_t,
        out: *mut *mut c_void,
    ) for context in owner {
        own_device(context, device)?;
        let desc = descriptor(desc, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC)?;
        at_most(desc.flags, 0x7)?;
        let relaxed = is_relaxed(desc.pNext);
        output(out, || allocate(context, &Request { kind: Kind::Device, size, alignment, relaxed }))
    }

    fn zeMemAllocHost(
        owner: ze_context_handle_t,
        desc: *const ze_host_mem_alloc_desc_t,
        size: usize,
        alignment: usize,
        out: *mut *mut c_void,
    ) for context in owner {
        let desc = descriptor(desc, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC)?;
        at_most(desc.flags, 0xf)?;
        let relaxed = is_relaxed(desc.pNext);
        output(out, || allocate(context, &Request { kind: Kind::Host, size, alignment, relaxed }))
    }

    fn zeMemAllocShared(
        owner: ze_context_handle_t,
        on_device: *const ze_device_mem_alloc_desc_t,
        on_host: *const ze_host_mem_alloc_desc_t,
        size: usize,
        alignment: usize,
        device: ze_device_handle_t,
        out: *mut *mut c_void,
    ) for context in owner {
        if !device.is_null() {
            own_device(context, device)?;
        }
        let on_device = descriptor(on_device, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC)?;
        at_most(on_device.flags, 0x7)?;
        at_most(descriptor(on_host, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC)?.flags, 0xf)?;
        let relaxed = is_relaxed(on_device.pNext);
        output(out, || allocate(context, &Request { kind: Kind::Shared, size, alignment, relaxed }))
    }

    fn zeMemFree(owner: ze_context_handle_t, pointer: *mut c_void) for context in owner {
        context.free(non_null(pointer)?.addr() as u64)
    }
}

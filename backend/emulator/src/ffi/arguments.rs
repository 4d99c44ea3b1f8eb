//! Turning C arguments into Rust values, with the checks that the specification lists.
//!
//! Every unsafe function here needs its pointers to be null or valid, and checks for null.

use std::{ffi::c_void, ptr, slice};

use level_zero_sys::*;

use crate::{
    context::Context,
    error::{Result, require, rule},
    list::Events,
    object::Id,
    profile::{Device, PROFILES},
    span::Span,
};

/// The head of every descriptor and every structure of properties.
#[repr(C)]
pub struct Head {
    pub stype: ze_structure_type_t,
    pub next: *const Head,
}

pub fn id<H>(handle: *mut H) -> Result<Id> {
    optional_id(handle).ok_or(ZE_RESULT_ERROR_INVALID_NULL_HANDLE.into())
}

pub fn optional_id<H>(handle: *mut H) -> Option<Id> {
    (!handle.is_null()).then(|| Id(handle.addr()))
}

/// The handle of both the driver and the device of one of the [`PROFILES`].
pub fn profile_handle<H>(profile: usize) -> *mut H {
    ptr::without_provenance_mut(profile + 1)
}

/// The device behind the handle of a driver or a device.
pub fn device<H>(handle: *mut H) -> Result<Device> {
    let profile = PROFILES.get(id(handle)?.0 - 1).ok_or(ZE_RESULT_ERROR_INVALID_NULL_HANDLE)?;
    Ok(Device::open(profile).map_err(|_| ZE_RESULT_ERROR_UNINITIALIZED)?)
}

pub fn own_device(context: &Context, handle: ze_device_handle_t) -> Result<()> {
    let own = ptr::eq(device(handle)?.profile, context.device.profile);
    rule(own, "the device belongs to another driver")
}

pub fn non_null<T>(pointer: *const T) -> Result<*const T> {
    require(!pointer.is_null(), ZE_RESULT_ERROR_INVALID_NULL_POINTER).map(|()| pointer)
}

pub unsafe fn read<'a, T>(pointer: *const T) -> Result<&'a T> {
    // SAFETY: not null, and so valid.
    Ok(unsafe { &*non_null(pointer)? })
}

/// A descriptor, which starts with a [`Head`] that has to hold `stype`.
pub unsafe fn descriptor<'a, T>(pointer: *const T, stype: ze_structure_type_t) -> Result<&'a T> {
    // SAFETY: the pointer is null or valid, and the head is the start of what it points to.
    let (head, whole) = unsafe { (read(pointer.cast::<Head>())?, read(pointer)?) };
    rule(head.stype == stype, "a structure has the wrong stype").map(|()| whole)
}

/// A structure for the driver to fill in, which starts with a [`Head`] that has to hold `stype`.
pub unsafe fn properties<'a, T>(pointer: *mut T, stype: ze_structure_type_t) -> Result<&'a mut T> {
    // SAFETY: the pointer is null or valid, and `descriptor` refuses null.
    unsafe { descriptor(pointer, stype).map(drop).map(|()| &mut *pointer) }
}

/// Stores the value that `make` gives, which is not called if there is nowhere to put it.
pub unsafe fn output<T>(out: *mut T, make: impl FnOnce() -> Result<T>) -> Result<()> {
    non_null(out)?;
    // SAFETY: not null, and so valid.
    make().map(|value| unsafe { out.write(value) })
}

/// Stores the handle of the object that `make` creates.
pub unsafe fn create<H>(out: *mut *mut H, make: impl FnOnce() -> Result<Id>) -> Result<()> {
    // SAFETY: the pointer is null or valid.
    unsafe { output(out, || make().map(|id| ptr::without_provenance_mut(id.0))) }
}

pub unsafe fn array<'a, T>(start: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    // SAFETY: not null, and so valid for `count` elements.
    Ok(unsafe { slice::from_raw_parts(non_null(start)?, count) })
}

pub unsafe fn ids<H>(handles: *mut *mut H, count: u32) -> Result<Vec<Id>> {
    // SAFETY: the pointer is null or valid for `count` elements.
    unsafe { array(handles, count as usize) }?.iter().map(|&handle| id(handle)).collect()
}

pub unsafe fn events(
    signal: ze_event_handle_t,
    count: u32,
    waits: *mut ze_event_handle_t,
) -> Result<Events> {
    require(count == 0 || !waits.is_null(), ZE_RESULT_ERROR_INVALID_SIZE)?;
    // SAFETY: the pointer is null or valid for `count` elements.
    Ok(Events { signal: optional_id(signal), waits: unsafe { ids(waits, count) }? })
}

pub unsafe fn span(start: *const c_void, len: usize) -> Result<Span> {
    // SAFETY: not null, and so valid until the command that names it is complete.
    Ok(unsafe { Span::new(non_null(start)?, len) })
}

/// Answers a query for `total` items: with their number if `count` holds 0 or there is no array,
/// and otherwise by calling `fill` on as many of its elements as there is room for.
pub unsafe fn enumerate<T>(
    count: *mut u32,
    items: *mut T,
    total: usize,
    mut fill: impl FnMut(usize, *mut T) -> Result<()>,
) -> Result<()> {
    // SAFETY: the pointer is null or valid.
    let room = *unsafe { read(count) }? as usize;
    let given = if room == 0 { total } else { room.min(total) };
    if room > 0 && !items.is_null() {
        (0..given).try_for_each(|index| fill(index, items.wrapping_add(index)))?;
    }
    // SAFETY: as above.
    unsafe { output(count, || Ok(given as u32)) }
}

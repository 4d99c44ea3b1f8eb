//! Entry points for drivers, devices and contexts.

use std::ffi::{CStr, c_char, c_void};

use level_zero_sys::*;

use super::{arguments::*, extension, registry};
use crate::{
    error::{at_most, require},
    properties::{self as answer, EXTENSIONS, QueueGroup},
};

pub unsafe extern "C" fn zeDriverGet<const PROFILE: usize>(
    count: *mut u32,
    drivers: *mut ze_driver_handle_t,
) -> ze_result_t {
    // SAFETY: the caller passes a count, and room for that many handles.
    registry::code(unsafe {
        enumerate(count, drivers, 1, |_, out| output(out, || Ok(profile_handle(PROFILE))))
    })
}

entry_points! {
    fn zeInit(flags: ze_init_flags_t) {
        at_most(flags, 0x3)?;
        require(flags != ZE_INIT_FLAG_VPU_ONLY, ZE_RESULT_ERROR_UNINITIALIZED)
    }

    fn zeDriverGetApiVersion(driver: ze_driver_handle_t, out: *mut ze_api_version_t) {
        device(driver)?;
        output(out, || Ok(ZE_API_VERSION_1_4))
    }

    fn zeDriverGetProperties(driver: ze_driver_handle_t, out: *mut ze_driver_properties_t) {
        device(driver)?;
        properties(out, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES).map(answer::driver)
    }

    fn zeDriverGetExtensionProperties(
        driver: ze_driver_handle_t,
        count: *mut u32,
        items: *mut ze_driver_extension_properties_t,
    ) {
        device(driver)?;
        enumerate(count, items, EXTENSIONS.len(), |index, out| {
            output(out, || Ok(answer::extension(EXTENSIONS[index])))
        })
    }

    fn zeDriverGetExtensionFunctionAddress(
        driver: ze_driver_handle_t,
        name: *const c_char,
        out: *mut *mut c_void,
    ) {
        device(driver)?;
        let known = CStr::from_ptr(non_null(name)?) == inspect::FUNCTION;
        require(known, ZE_RESULT_ERROR_INVALID_ARGUMENT)?;
        output(out, || Ok(extension::get as inspect::GetExtension as *mut c_void))
    }

    fn zeDeviceGet(driver: ze_driver_handle_t, count: *mut u32, items: *mut ze_device_handle_t) {
        device(driver)?;
        enumerate(count, items, 1, |_, out| output(out, || Ok(driver.cast())))
    }

    fn zeDeviceGetSubDevices(
        handle: ze_device_handle_t,
        count: *mut u32,
        items: *mut ze_device_handle_t,
    ) {
        device(handle)?;
        enumerate(count, items, 0, |_, _| Ok(()))
    }

    fn zeDeviceGetProperties(handle: ze_device_handle_t, out: *mut ze_device_properties_t) {
        let device = device(handle)?;
        properties(out, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES)
            .or_else(|_| properties(out, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2))
            .map(|out| answer::device(device, out))
    }

    fn zeDeviceGetComputeProperties(
        handle: ze_device_handle_t,
        out: *mut ze_device_compute_properties_t,
    ) {
        let device = device(handle)?;
        properties(out, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES)
            .map(|out| answer::compute(device, out))
    }

    fn zeDeviceGetModuleProperties(
        handle: ze_device_handle_t,
        out: *mut ze_device_module_properties_t,
    ) {
        let device = device(handle)?;
        properties(out, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES)
            .map(|out| answer::module(device, out))
    }

    fn zeDeviceGetCommandQueueGroupProperties(
        handle: ze_device_handle_t,
        count: *mut u32,
        items: *mut ze_command_queue_group_properties_t,
    ) {
        device(handle)?;
        enumerate(count, items, QueueGroup::ALL.len(), |index, out| {
            properties(out, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES)
                .map(|out| QueueGroup::ALL[index].describe(out))
        })
    }

    fn zeDeviceGetMemoryProperties(
        handle: ze_device_handle_t,
        count: *mut u32,
        items: *mut ze_device_memory_properties_t,
    ) {
        let device = device(handle)?;
        enumerate(count, items, 1, |_, out| {
            properties(out, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES)
                .map(|out| answer::memory(device, out))
        })
    }

    fn zeDeviceGetStatus(handle: ze_device_handle_t) {
        device(handle).map(drop)
    }

    fn zeContextCreate(
        driver: ze_driver_handle_t,
        desc: *const ze_context_desc_t,
        out: *mut ze_context_handle_t,
    ) {
        let device = device(driver)?;
        at_most(descriptor(desc, ZE_STRUCTURE_TYPE_CONTEXT_DESC)?.flags, 0x1)?;
        create(out, || Ok(registry::create(device)))
    }

    fn zeContextDestroy(handle: ze_context_handle_t) for context in handle {
        context.destroy();
        Ok(())
    }
}

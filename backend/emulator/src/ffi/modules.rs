//! Entry points for modules, build logs and kernels.

use std::{
    ffi::{CStr, c_char, c_void},
    ptr,
};

use level_zero_sys::*;

use super::arguments::*;
use crate::{
    error::{Result, at_most, require},
    module::Module,
    profile::Device,
};

/// The module, or its build log.
///
/// # Safety
/// The pointers in `desc` are null or valid, each constant's for the size that the module gives it.
unsafe fn build(device: Device, desc: &ze_module_desc_t) -> Result<Result<Module, String>> {
    at_most(desc.format.0, ZE_MODULE_FORMAT_NATIVE.0)?;
    require(desc.format == ZE_MODULE_FORMAT_IL_SPIRV, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY)?;
    non_null(desc.pInputModule)?;
    require(desc.inputSize > 0, ZE_RESULT_ERROR_INVALID_SIZE)?;
    // SAFETY: by this function's contract.
    unsafe {
        let bytes = array(desc.pInputModule, desc.inputSize)?;
        let flags = non_null(desc.pBuildFlags).map(|it| CStr::from_ptr(it)).unwrap_or_default();
        let constants = desc.pConstants.as_ref().copied().unwrap_or_default();
        let ids = array(constants.pConstantIds, constants.numConstants as usize)?;
        let values = array(constants.pConstantValues, ids.len())?;
        values.iter().try_for_each(|&value| non_null(value).map(drop))?;
        let readers = values.iter().map(|&value| {
            move |size: usize| {
                let mut bits = [0; 8];
                ptr::copy_nonoverlapping(value.cast(), bits.as_mut_ptr(), size.min(8));
                u64::from_le_bytes(bits)
            }
        });
        Ok(Module::build(device, bytes, &flags.to_string_lossy(), ids.iter().copied().zip(readers)))
    }
}

entry_points! {
    fn zeModuleCreate(
        owner: ze_context_handle_t,
        device: ze_device_handle_t,
        desc: *const ze_module_desc_t,
        out: *mut ze_module_handle_t,
        log: *mut ze_module_build_log_handle_t,
    ) for context in owner {
        own_device(context, device)?;
        create(out, || {
            let module = build(context.device, descriptor(desc, ZE_STRUCTURE_TYPE_MODULE_DESC)?)?;
            if !log.is_null() {
                let text = module.as_ref().err().cloned().unwrap_or_default();
                create(log, || Ok(context.build_logs.insert(context.last_id.advance(), text)))?;
            }
            let module = module.map_err(|_| ZE_RESULT_ERROR_MODULE_BUILD_FAILURE)?;
            Ok(context.modules.insert(context.last_id.advance(), module))
        })
    }

    fn zeModuleDestroy(module: ze_module_handle_t) for context in module {
        context.destroy_module(id(module)?)
    }

    fn zeModuleGetKernelNames(
        module: ze_module_handle_t,
        count: *mut u32,
        items: *mut *const c_char,
    ) for context in module {
        let names = &context.modules.get(id(module)?)?.kernel_names;
        enumerate(count, items, names.len(), |index, out| output(out, || Ok(names[index].as_ptr())))
    }

    fn zeModuleBuildLogDestroy(log: ze_module_build_log_handle_t) for context in log {
        context.build_logs.remove(id(log)?).map(drop)
    }

    fn zeModuleBuildLogGetString(
        log: ze_module_build_log_handle_t,
        size: *mut usize,
        out: *mut c_char,
    ) for context in log {
        let text = context.build_logs.get(id(log)?)?;
        if !out.is_null() {
            require(*read(size)? > text.len(), ZE_RESULT_ERROR_INVALID_SIZE)?;
            ptr::copy_nonoverlapping(text.as_ptr().cast(), out, text.len());
            out.add(text.len()).write(0);
        }
        output(size, || Ok(text.len() + 1))
    }

    fn zeKernelCreate(
        module: ze_module_handle_t,
        desc: *const ze_kernel_desc_t,
        out: *mut ze_kernel_handle_t,
    ) for context in module {
        let desc = descriptor(desc, ZE_STRUCTURE_TYPE_KERNEL_DESC)?;
        at_most(desc.flags, 0x3)?;
        let name = CStr::from_ptr(non_null(desc.pKernelName)?).to_string_lossy();
        create(out, || context.create_kernel(id(module)?, &name))
    }

    fn zeKernelDestroy(kernel: ze_kernel_handle_t) for context in kernel {
        context.destroy_kernel(id(kernel)?)
    }

    fn zeKernelSetGroupSize(
        kernel: ze_kernel_handle_t,
        x: u32,
        y: u32,
        z: u32,
    ) for context in kernel {
        context.kernels.get_mut(id(kernel)?)?.set_group_size([x, y, z])
    }

    fn zeKernelSetArgumentValue(
        kernel: ze_kernel_handle_t,
        index: u32,
        size: usize,
        value: *const c_void,
    ) for context in kernel {
        let value = array(value.cast(), size).ok();
        context.kernels.get_mut(id(kernel)?)?.set_argument(index as usize, size, value)
    }

    fn zeKernelGetProperties(
        kernel: ze_kernel_handle_t,
        out: *mut ze_kernel_properties_t,
    ) for context in kernel {
        let kernel = context.kernels.get(id(kernel)?)?;
        properties(out, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES).map(|out| kernel.describe(out))
    }
}

//! The C face of the driver: each entry point checks its pointers and calls a method of `Context`.

#![expect(unsafe_code, reason = "the entry points take the host's pointers")]
#![expect(non_snake_case, reason = "the entry points have the specification's names")]

/// Defines entry points whose bodies give a `Result<()>`. With `for context in handle`, the body
/// holds the lock of the context that owns `handle`.
macro_rules! entry_points {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?)
        $(for $context:ident in $owner:ident)? $body:block)*) => {$(
        pub unsafe extern "C" fn $name($($parameter: $type),*) -> ze_result_t {
            let body = |$($context: &mut $crate::context::Context)?| {
                unsafe fn needs_valid_pointers() {}
                // SAFETY: a body only follows pointers that the specification obliges the caller
                // to make valid, for as many elements as it specifies.
                unsafe {
                    needs_valid_pointers();
                    $body
                }
            };
            entry_points!(@run $name body $($owner)?)
        }
    )*};
    (@run $name:ident $body:ident) => { super::registry::code($body()) };
    (@run $name:ident $body:ident $owner:ident) => {
        super::registry::enter(stringify!($name), $owner, $body)
    };
}

mod arguments;
mod commands;
mod devices;
mod extension;
mod memory;
mod modules;
mod registry;
mod signals;

use level_zero_sys::Api;

use crate::profile::PROFILES;
use {commands::*, devices::*, memory::*, modules::*, signals::*};

/// The function table of the driver for one of the [`PROFILES`].
pub fn api(profile: usize) -> Api {
    // The one function that takes no handle has to know its driver from its address.
    let driver_get: [_; PROFILES.len()] =
        [zeDriverGet::<0>, zeDriverGet::<1>, zeDriverGet::<2>, zeDriverGet::<3>, zeDriverGet::<4>];
    Api {
        zeDriverGet: driver_get[profile],
        zelLoaderTranslateHandle: None,
        zeInit,
        zeDriverGetApiVersion,
        zeDriverGetProperties,
        zeDriverGetExtensionProperties,
        zeDriverGetExtensionFunctionAddress,
        zeDeviceGet,
        zeDeviceGetSubDevices,
        zeDeviceGetProperties,
        zeDeviceGetComputeProperties,
        zeDeviceGetModuleProperties,
        zeDeviceGetCommandQueueGroupProperties,
        zeDeviceGetMemoryProperties,
        zeDeviceGetStatus,
        zeContextCreate,
        zeContextDestroy,
        zeCommandQueueCreate,
        zeCommandQueueDestroy,
        zeCommandQueueExecuteCommandLists,
        zeCommandQueueSynchronize,
        zeCommandListCreate,
        zeCommandListDestroy,
        zeCommandListClose,
        zeCommandListReset,
        zeCommandListAppendBarrier,
        zeCommandListAppendMemoryCopy,
        zeCommandListAppendMemoryFill,
        zeCommandListAppendSignalEvent,
        zeCommandListAppendWaitOnEvents,
        zeCommandListAppendEventReset,
        zeCommandListAppendLaunchKernel,
        zeFenceCreate,
        zeFenceDestroy,
        zeFenceHostSynchronize,
        zeFenceQueryStatus,
        zeFenceReset,
        zeEventPoolCreate,
        zeEventPoolDestroy,
        zeEventCreate,
        zeEventDestroy,
        zeEventHostSignal,
        zeEventHostSynchronize,
        zeEventQueryStatus,
        zeEventHostReset,
        zeEventQueryKernelTimestamp,
        zeModuleCreate,
        zeModuleDestroy,
        zeModuleGetKernelNames,
        zeModuleBuildLogDestroy,
        zeModuleBuildLogGetString,
        zeKernelCreate,
        zeKernelDestroy,
        zeKernelSetGroupSize,
        zeKernelSetArgumentValue,
        zeKernelGetProperties,
        zeMemAllocShared,
        zeMemAllocDevice,
        zeMemAllocHost,
        zeMemFree,
    }
}

//! The built-in driver as a shared library, which the stock loader takes through
//! `ZE_ENABLE_ALT_DRIVERS`. `OPCONFORM_DRIVER_DEVICE` chooses the device.

#![expect(unsafe_code, reason = "exports functions to the loader")]

use std::{env, ffi::c_void, sync::LazyLock};

use level_zero_sys::*;

const DEVICE_VARIABLE: &str = "OPCONFORM_DRIVER_DEVICE";

/// The loader has one code for every failure of a driver, so the cause goes to standard error.
static API: LazyLock<Option<Api>> = LazyLock::new(|| {
    let name = env::var_os(DEVICE_VARIABLE).unwrap_or_else(|| "emu:bmg".into());
    opconform_emulator::open(&name.to_string_lossy())
        .inspect_err(|error| eprintln!("opconform driver: {DEVICE_VARIABLE}={name:?}: {error}"))
        .ok()
});

/// Writes the driver's functions into one of the loader's tables. Tables only grow within a major
/// version, so every other slot is left alone.
///
/// # Safety
/// `slots` is null, or that table as version 1.4 or a later one lays it out.
unsafe fn fill(
    table: Option<Table>,
    version: ze_api_version_t,
    slots: *mut *const c_void,
) -> ze_result_t {
    if slots.is_null() {
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    }
    if version.0 >> 16 != 1 || version.0 < ZE_API_VERSION_1_4.0 {
        return ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
    }
    let Some(api) = &*API else { return ZE_RESULT_ERROR_UNINITIALIZED };
    for (slot, function) in table.into_iter().flat_map(|table| api.slots(table)) {
        // SAFETY: the slot's number comes from the headers of version 1.4.
        unsafe { slots.add(slot).write(function) };
    }
    ZE_RESULT_SUCCESS
}

macro_rules! export {
    ($($table:expr => $($getter:ident)+;)*) => {$($(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $getter(version: ze_api_version_t, to: *mut *const c_void) -> ze_result_t {
            // SAFETY: the loader passes the table that this function is named after.
            unsafe { fill($table, version, to) }
        }
    )+)*};
}

export! {
    Some(Table::Global) => zeGetGlobalProcAddrTable;
    Some(Table::Driver) => zeGetDriverProcAddrTable;
    Some(Table::Device) => zeGetDeviceProcAddrTable;
    Some(Table::Context) => zeGetContextProcAddrTable;
    Some(Table::CommandQueue) => zeGetCommandQueueProcAddrTable;
    Some(Table::CommandList) => zeGetCommandListProcAddrTable;
    Some(Table::Fence) => zeGetFenceProcAddrTable;
    Some(Table::EventPool) => zeGetEventPoolProcAddrTable;
    Some(Table::Event) => zeGetEventProcAddrTable;
    Some(Table::Module) => zeGetModuleProcAddrTable;
    Some(Table::ModuleBuildLog) => zeGetModuleBuildLogProcAddrTable;
    Some(Table::Kernel) => zeGetKernelProcAddrTable;
    Some(Table::Mem) => zeGetMemProcAddrTable;
    // Loaders refuse a driver that lacks any of these, though it has nothing to put in them.
    None =>
        zeGetDeviceExpProcAddrTable zeGetImageProcAddrTable zeGetImageExpProcAddrTable
        zeGetEventExpProcAddrTable zeGetKernelExpProcAddrTable zeGetSamplerProcAddrTable
        zeGetPhysicalMemProcAddrTable zeGetVirtualMemProcAddrTable zeGetFabricVertexExpProcAddrTable
        zeGetFabricEdgeExpProcAddrTable zetGetDeviceProcAddrTable zetGetContextProcAddrTable
        zetGetCommandListProcAddrTable zetGetModuleProcAddrTable zetGetKernelProcAddrTable
        zetGetMetricGroupProcAddrTable zetGetMetricGroupExpProcAddrTable zetGetMetricProcAddrTable
        zetGetMetricStreamerProcAddrTable zetGetMetricQueryPoolProcAddrTable
        zetGetMetricQueryProcAddrTable zetGetTracerExpProcAddrTable zetGetDebugProcAddrTable
        zesGetDriverProcAddrTable zesGetDeviceProcAddrTable zesGetSchedulerProcAddrTable
        zesGetPerformanceFactorProcAddrTable zesGetPowerProcAddrTable zesGetFrequencyProcAddrTable
        zesGetEngineProcAddrTable zesGetStandbyProcAddrTable zesGetFirmwareProcAddrTable
        zesGetMemoryProcAddrTable zesGetFabricPortProcAddrTable zesGetTemperatureProcAddrTable
        zesGetPsuProcAddrTable zesGetFanProcAddrTable zesGetLedProcAddrTable zesGetRasProcAddrTable
        zesGetDiagnosticsProcAddrTable;
}

//! Finding Intel GPUs, and reading their properties.

#![expect(unsafe_code, reason = "calls the driver")]

use std::{ffi::c_char, ptr::null_mut, sync::Arc, time::Duration};

use level_zero_sys::*;

use super::Calls;

const INTEL: u32 = 0x8086;

/// A root device. One with several tiles is used whole, as the driver presents it.
#[derive(Clone)]
pub struct Gpu {
    pub(super) calls: Arc<Calls>,
    pub(super) driver: ze_driver_handle_t,
    pub(super) device: ze_device_handle_t,
}

/// What bounds a launch.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Work-items in a work-group.
    pub group_items: u32,
    /// Work-items along each dim of a work-group.
    pub group_size: [u32; 3],
    /// Work-groups along each dim of a launch.
    pub group_count: [u32; 3],
    /// Bytes of local memory for a work-group.
    pub local_memory: u32,
}

/// All that the backend asks about a device.
#[derive(Clone, Debug)]
pub struct Properties {
    pub name: String,
    pub pci_id: u32,
    pub driver_version: String,
    pub limits: Limits,
    /// Bytes in all.
    pub memory: u64,
    /// The largest allocation that needs no extension.
    pub largest_allocation: u64,
    /// Whether the driver has the extension for larger ones.
    pub has_relaxed_limits: bool,
    pub keeps_subnormals: bool,
    /// The first group of queues that can run kernels.
    pub compute_ordinal: u32,
    pub clock: Clock,
}

/// The counter behind kernel timestamps.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    nanoseconds_per_tick: u64,
    valid_bits: u32,
}

impl Clock {
    /// The time from one reading to the next, between which the counter may have wrapped round.
    pub fn between(self, start: u64, end: u64) -> Duration {
        let mask = u64::MAX >> (64 - self.valid_bits.clamp(1, 64));
        let ticks = end.wrapping_sub(start) & mask;
        Duration::from_nanos(ticks.saturating_mul(self.nanoseconds_per_tick))
    }
}

/// A structure that has only its type set.
macro_rules! blank {
    ($structure:ident, $stype:ident) => {
        $structure { stype: $stype, ..Default::default() }
    };
}

/// Runs a query of the form `(count, items)` twice: for the count, then for the items.
fn enumerate<T: Copy>(
    blank: T,
    query: impl Fn(*mut u32, *mut T) -> Result<(), CallError>,
) -> Result<Vec<T>, CallError> {
    let mut count = 0;
    query(&mut count, null_mut())?;
    let mut items = vec![blank; count as usize];
    if count > 0 {
        query(&mut count, items.as_mut_ptr())?;
    }
    items.truncate(count as usize);
    Ok(items)
}

/// The text in a fixed-size field, which a driver may have left unterminated.
fn text(field: &[c_char]) -> String {
    let bytes: Vec<u8> = field.iter().map(|&c| c as u8).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Gpu {
    /// The Intel GPUs of every driver behind `api`.
    pub fn all(api: Api) -> Result<Vec<Self>, CallError> {
        let calls = Arc::new(Calls::new(api));
        // SAFETY: this call has no preconditions.
        unsafe { ze!(calls, zeInit(ZE_INIT_FLAG_GPU_ONLY)) }?;
        // SAFETY: `enumerate` passes room for as many items as it asks for.
        let drivers = enumerate(null_mut(), |n, to| unsafe { ze!(calls, zeDriverGet(n, to)) })?;
        let mut gpus = Vec::new();
        for driver in drivers {
            // SAFETY: as above, and drivers live as long as the process.
            let query = |n, to| unsafe { ze!(calls, zeDeviceGet(driver, n, to)) };
            for device in enumerate(null_mut(), query)? {
                let gpu = Self { calls: Arc::clone(&calls), driver, device };
                let core = gpu.core_properties()?;
                if core.type_ == ZE_DEVICE_TYPE_GPU && core.vendorId == INTEL {
                    gpus.push(gpu);
                }
            }
        }
        Ok(gpus)
    }

    /// With this structure type, `timerResolution` is in nanoseconds.
    fn core_properties(&self) -> Result<ze_device_properties_t, CallError> {
        let mut core = blank!(ze_device_properties_t, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
        // SAFETY: devices live as long as the process, and the structure has its type set.
        unsafe { ze!(self.calls, zeDeviceGetProperties(self.device, &mut core)) }?;
        Ok(core)
    }

    /// Asks the driver.
    pub fn properties(&self) -> Result<Properties, CallError> {
        let core = self.core_properties()?;
        let mut modules =
            blank!(ze_device_module_properties_t, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
        // SAFETY: the structure has its type set.
        unsafe { ze!(self.calls, zeDeviceGetModuleProperties(self.device, &mut modules)) }?;
        Ok(Properties {
            name: text(&core.name),
            pci_id: core.deviceId,
            driver_version: self.driver_version()?,
            limits: self.limits()?,
            memory: self.memory()?.max(core.maxMemAllocSize),
            largest_allocation: core.maxMemAllocSize,
            has_relaxed_limits: self.has_relaxed_limits()?,
            keeps_subnormals: modules.fp32flags & ZE_DEVICE_FP_FLAG_DENORM != 0,
            compute_ordinal: self.compute_ordinal()?,
            clock: Clock {
                nanoseconds_per_tick: core.timerResolution,
                valid_bits: core.kernelTimestampValidBits,
            },
        })
    }

    /// In the form that Intel's driver packs it.
    fn driver_version(&self) -> Result<String, CallError> {
        let mut driver = blank!(ze_driver_properties_t, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES);
        // SAFETY: the structure has its type set.
        unsafe { ze!(self.calls, zeDriverGetProperties(self.driver, &mut driver)) }?;
        let packed = driver.driverVersion;
        Ok(format!("{}.{}.{}", packed >> 24, packed >> 16 & 0xff, packed & 0xffff))
    }

    fn limits(&self) -> Result<Limits, CallError> {
        let mut compute =
            blank!(ze_device_compute_properties_t, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
        // SAFETY: the structure has its type set.
        unsafe { ze!(self.calls, zeDeviceGetComputeProperties(self.device, &mut compute)) }?;
        Ok(Limits {
            group_items: compute.maxTotalGroupSize,
            group_size: [compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ],
            group_count: [compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ],
            local_memory: compute.maxSharedLocalMemory,
        })
    }

    fn memory(&self) -> Result<u64, CallError> {
        let blank =
            blank!(ze_device_memory_properties_t, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES);
        // SAFETY: `enumerate` passes room for as many items as it asks for.
        let query =
            |n, to| unsafe { ze!(self.calls, zeDeviceGetMemoryProperties(self.device, n, to)) };
        Ok(enumerate(blank, query)?.iter().fold(0, |sum, it| sum.saturating_add(it.totalSize)))
    }

    fn has_relaxed_limits(&self) -> Result<bool, CallError> {
        // SAFETY: `enumerate` passes room for as many items as it asks for.
        let query =
            |n, to| unsafe { ze!(self.calls, zeDriverGetExtensionProperties(self.driver, n, to)) };
        let wanted = ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME.to_string_lossy();
        Ok(enumerate(Default::default(), query)?.iter().any(|it| text(&it.name) == wanted))
    }

    fn compute_ordinal(&self) -> Result<u32, CallError> {
        let blank = blank!(
            ze_command_queue_group_properties_t,
            ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES
        );
        // SAFETY: `enumerate` passes room for as many items as it asks for.
        let query = |n, to| unsafe {
            ze!(self.calls, zeDeviceGetCommandQueueGroupProperties(self.device, n, to))
        };
        let compute = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
        let ordinal = enumerate(blank, query)?.iter().position(|group| group.flags & compute != 0);
        ordinal.map(|ordinal| ordinal as u32).ok_or(CallError {
            function: "the search for a compute queue",
            code: ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timestamp_may_wrap_round() {
        let clock = |valid_bits| Clock { nanoseconds_per_tick: 52, valid_bits };
        assert_eq!(clock(32).between(0xffff_fffe, 3), Duration::from_nanos(5 * 52));
        assert_eq!(clock(64).between(u64::MAX, 1), Duration::from_nanos(2 * 52));
        assert_eq!(clock(64).between(1 << 32, 3 << 32), Duration::from_nanos(52 << 33));
    }
}

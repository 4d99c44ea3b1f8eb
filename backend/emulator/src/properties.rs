//! The answers to property queries. Each fills in a caller's structure, and leaves its head alone.

use std::ffi::{CStr, c_char};

use level_zero_sys::*;

use crate::{
    error::{Result, require},
    profile::{Device, MAX_GROUP_SIZE},
};

const INTEL: u32 = 0x8086;

/// The extensions of the specification that the driver has.
pub const EXTENSIONS: [&CStr; 1] = [ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME];

/// A kind of queue. Every device has both, with these ordinals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum QueueGroup {
    Compute,
    CopyOnly,
}

impl QueueGroup {
    pub const ALL: [Self; 2] = [Self::Compute, Self::CopyOnly];

    /// Queues in each group.
    pub const QUEUES: u32 = 1;

    pub fn from_ordinal(ordinal: u32) -> Result<Self> {
        require((ordinal as usize) < Self::ALL.len(), ZE_RESULT_ERROR_INVALID_ARGUMENT)?;
        Ok(Self::ALL[ordinal as usize])
    }

    pub fn longest_fill_pattern(self) -> usize {
        match self {
            Self::Compute => 128,
            Self::CopyOnly => 1,
        }
    }

    pub fn describe(self, out: &mut ze_command_queue_group_properties_t) {
        out.flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY
            | flag_if(self == Self::Compute, ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE);
        out.maxMemoryFillPatternSize = self.longest_fill_pattern();
        out.numQueues = Self::QUEUES;
    }
}

fn flag_if(condition: bool, flag: u32) -> u32 {
    if condition { flag } else { 0 }
}

const fn version(major: u32, minor: u32) -> u32 {
    major << 16 | minor
}

/// `text` as a terminated string, cut short if need be.
fn c_name(text: &[u8]) -> [c_char; 256] {
    let mut name = [0; 256];
    name[..255].iter_mut().zip(text).for_each(|(to, &from)| *to = from as c_char);
    name
}

pub fn driver(out: &mut ze_driver_properties_t) {
    let number = |text: &str| text.parse().unwrap_or(0);
    out.uuid.id = *b"opconform driver";
    // Packed as Intel's driver packs its own.
    out.driverVersion = number(env!("CARGO_PKG_VERSION_MAJOR")) << 24
        | version(number(env!("CARGO_PKG_VERSION_MINOR")), number(env!("CARGO_PKG_VERSION_PATCH")));
}

pub fn extension(name: &CStr) -> ze_driver_extension_properties_t {
    ze_driver_extension_properties_t { name: c_name(name.to_bytes()), version: version(1, 0) }
}

pub fn device(device: Device, out: &mut ze_device_properties_t) {
    let profile = device.profile;
    let mut uuid = *b"opconform device";
    uuid[12..].copy_from_slice(&profile.pci_id.to_le_bytes());
    *out = ze_device_properties_t {
        stype: out.stype,
        pNext: out.pNext,
        type_: ZE_DEVICE_TYPE_GPU,
        vendorId: INTEL,
        deviceId: profile.pci_id,
        flags: flag_if(profile.integrated, ZE_DEVICE_PROPERTY_FLAG_INTEGRATED),
        maxMemAllocSize: device.largest_allocation(),
        maxHardwareContexts: 1 << 16,
        // No topology is modelled: the device is one execution unit.
        numThreadsPerEU: 1,
        physicalEUSimdWidth: profile.sub_group_sizes[0],
        numEUsPerSubslice: 1,
        numSubslicesPerSlice: 1,
        numSlices: 1,
        timerResolution: match out.stype {
            ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 => profile.timer_hertz,
            _ => 1_000_000_000 / profile.timer_hertz,
        },
        timestampValidBits: profile.timestamp_bits,
        kernelTimestampValidBits: profile.kernel_timestamp_bits,
        uuid: ze_device_uuid_t { id: uuid },
        name: c_name(device.description().as_bytes()),
        ..Default::default()
    };
}

pub fn compute(device: Device, out: &mut ze_device_compute_properties_t) {
    let sizes = device.profile.sub_group_sizes;
    out.maxTotalGroupSize = MAX_GROUP_SIZE;
    [out.maxGroupSizeX, out.maxGroupSizeY, out.maxGroupSizeZ] = [MAX_GROUP_SIZE; 3];
    [out.maxGroupCountX, out.maxGroupCountY, out.maxGroupCountZ] = [u32::MAX; 3];
    out.maxSharedLocalMemory = device.local_memory() as u32;
    out.numSubGroupSizes = sizes.len() as u32;
    out.subGroupSizes[..sizes.len()].copy_from_slice(sizes);
}

pub fn module(device: Device, out: &mut ze_device_module_properties_t) {
    let ieee = ZE_DEVICE_FP_FLAG_DENORM
        | ZE_DEVICE_FP_FLAG_INF_NAN
        | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST
        | ZE_DEVICE_FP_FLAG_FMA;
    out.spirvVersionSupported = version(1, 2);
    out.flags = ZE_DEVICE_MODULE_FLAG_FP16
        | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS
        | flag_if(device.profile.fp64, ZE_DEVICE_MODULE_FLAG_FP64);
    [out.fp16flags, out.fp32flags, out.fp64flags] =
        [ieee, ieee, flag_if(device.profile.fp64, ieee)];
    out.maxArgumentsSize = crate::module::MAX_ARGUMENT_BYTES as u32;
    out.printfBufferSize = 0;
    out.nativeKernelSupported.id = [0; 16];
}

pub fn memory(device: Device, out: &mut ze_device_memory_properties_t) {
    [out.flags, out.maxClockRate, out.maxBusWidth] = [0; 3];
    out.totalSize = device.memory();
    out.name = c_name(b"RAM");
}

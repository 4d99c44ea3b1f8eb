//! The devices that the driver can stand for, and their limits.
//!
//! The GPUs' limits are those that Intel's driver reports. Memory is that of one common model.

use level_zero_sys::inspect::Executor;

use crate::cpu;

const KIB: u64 = 1 << 10;
const GIB: u64 = 1 << 30;

/// The most work-items in a work-group, on every device.
pub const MAX_GROUP_SIZE: u32 = 1024;

/// What sets one device apart.
pub struct Profile {
    pub name: &'static str,
    pub model: &'static str,
    pub executor: Executor,
    pub pci_id: u32,
    pub integrated: bool,
    pub sub_group_sizes: &'static [u32],
    /// The size for a kernel that requires none. A real compiler may pick any, so the profiles
    /// differ, and a kernel that assumes one fails on some of them.
    pub default_sub_group_size: u32,
    pub local_memory: u64,
    pub fp64: bool,
    pub memory: u64,
    /// The largest allocation without relaxed limits, where that is less than the memory.
    pub allocation_limit: Option<u64>,
    pub timer_hertz: u64,
    pub timestamp_bits: u32,
    pub kernel_timestamp_bits: u32,
}

const BMG: Profile = Profile {
    name: "emu:bmg",
    model: "Emulated Intel Arc B580 (Battlemage)",
    executor: Executor::Emulator,
    pci_id: 0xe20b,
    integrated: false,
    sub_group_sizes: &[16, 32],
    default_sub_group_size: 32,
    local_memory: 128 * KIB,
    fp64: true,
    memory: 12 * GIB,
    allocation_limit: None,
    timer_hertz: 19_200_000,
    timestamp_bits: 64,
    kernel_timestamp_bits: 64,
};

pub static PROFILES: [Profile; 5] = [
    Profile {
        name: "emu:lnl",
        model: "Emulated Intel Arc 140V (Lunar Lake)",
        pci_id: 0x64a0,
        integrated: true,
        default_sub_group_size: 16,
        memory: 16 * GIB,
        ..BMG
    },
    BMG,
    Profile {
        name: "emu:pvc",
        model: "Emulated Intel Data Center GPU Max 1550, one tile (Ponte Vecchio)",
        pci_id: 0x0bd5,
        memory: 64 * GIB,
        timer_hertz: 12_500_000,
        timestamp_bits: 36,
        kernel_timestamp_bits: 32,
        ..BMG
    },
    Profile {
        name: "emu:a770",
        model: "Emulated Intel Arc A770 (Alchemist)",
        pci_id: 0x56a0,
        sub_group_sizes: &[8, 16, 32],
        default_sub_group_size: 8,
        local_memory: 64 * KIB,
        fp64: false,
        memory: 16 * GIB,
        allocation_limit: Some(4 * GIB - 8 * KIB),
        timestamp_bits: 36,
        kernel_timestamp_bits: 32,
        ..BMG
    },
    Profile {
        name: "intel-cpu",
        model: "Intel's OpenCL CPU runtime",
        executor: Executor::Cpu,
        pci_id: 0,
        integrated: true,
        sub_group_sizes: &[8, 16, 32],
        default_sub_group_size: 16,
        timer_hertz: 1_000_000_000,
        ..BMG
    },
];

/// A profile, with the runtime that it needs.
#[derive(Clone, Copy)]
pub struct Device {
    pub profile: &'static Profile,
    /// `None` where the engine runs the kernels.
    pub cpu: Option<&'static cpu::Runtime>,
}

impl Device {
    pub fn open(profile: &'static Profile) -> Result<Self, String> {
        let cpu = (profile.executor == Executor::Cpu).then(cpu::Runtime::get).transpose()?;
        Ok(Self { profile, cpu })
    }

    pub fn description(self) -> String {
        match self.cpu {
            Some(cpu) => format!("{} {} on {}", self.profile.model, cpu.version, cpu.processor),
            None => self.profile.model.to_owned(),
        }
    }

    pub fn memory(self) -> u64 {
        self.cpu.map_or(self.profile.memory, |cpu| cpu.memory)
    }

    pub fn largest_allocation(self) -> u64 {
        self.profile.allocation_limit.unwrap_or(self.memory())
    }

    pub fn local_memory(self) -> u64 {
        self.cpu.map_or(self.profile.local_memory, |cpu| cpu.local_memory)
    }
}

//! What a launch takes and what it gives back.

use std::ops::Range;

/// One launch of a kernel.
#[derive(Debug, Clone, Copy)]
pub struct Launch<'a> {
    /// Work-items in a work-group, per dimension.
    pub group_size: [u32; 3],
    /// Work-groups, per dimension.
    pub group_count: [u32; 3],
    /// 8, 16 or 32. It must be the kernel's required size, if it has one.
    pub sub_group_size: u32,
    /// One for each parameter.
    pub arguments: &'a [Argument],
    /// The device's limits and the engine's budget.
    pub limits: Limits,
}

/// The value of a kernel parameter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Argument {
    /// An address in [`Memory`](crate::Memory), or 0.
    Pointer(u64),
    /// This many bytes of local memory.
    Local(u64),
    /// The bytes of a scalar, vector or struct.
    Value(Vec<u8>),
}

/// What a launch may use. A step is one arithmetic instruction for up to 16 work-items, about a
/// nanosecond. Slower instructions count as several.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// The most work-items in a work-group. The engine itself stops at 1024.
    pub group_size: u32,
    /// The most bytes of local memory.
    pub local_memory: u64,
    /// Steps for one work-group. More is a [`Fault::Timeout`](crate::Fault::Timeout).
    pub group_steps: u64,
    /// Steps for the launch. More is [`LaunchError::OverBudget`](crate::LaunchError::OverBudget).
    pub launch_steps: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            group_size: 1024,
            local_memory: 128 << 10,
            group_steps: 1 << 31,
            launch_steps: 1 << 34,
        }
    }
}

/// What a launch that ran to its end did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report {
    /// One for each allocation that it touched.
    pub footprints: Vec<Footprint>,
    /// Its work.
    pub counters: Counters,
}

/// The bytes of one allocation that a launch touched, as sorted, disjoint ranges of offsets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Footprint {
    /// The allocation's address.
    pub allocation: u64,
    /// The bytes read. For an allocation that the kernel has no way to write, this is one range
    /// from the first byte read to the last.
    pub read: Vec<Range<u64>>,
    /// The bytes written.
    pub written: Vec<Range<u64>>,
}

/// Counts of a launch's work. They are the same in every run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counters {
    /// The engine's own instructions, summed over the work-items.
    pub instructions: u64,
    /// Steps, the unit of [`Limits`].
    pub steps: u64,
    /// Bytes read from global and constant memory.
    pub bytes_read: u64,
    /// Bytes written to global memory.
    pub bytes_written: u64,
}

//! Why a module, a copy or a launch was refused. Faults of a running kernel are [`Finding`]s.

use crate::Finding;

/// A module that cannot be read, or a kernel that cannot be compiled.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ModuleError {
    /// The module breaks the SPIR-V specification.
    #[error("invalid SPIR-V: {0}")]
    Invalid(String),
    /// The module may be valid, but uses something that the engine lacks.
    #[error("the engine does not support {0}")]
    Unsupported(String),
    /// The module is past one of the engine's limits.
    #[error("the module is too large: more than {limit} {what}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// The most that is accepted.
        limit: usize,
    },
    /// No entry point has this name.
    #[error("the module has no kernel `{0}`")]
    NoSuchKernel(String),
}

impl ModuleError {
    pub(crate) fn invalid(cause: impl Into<String>) -> Self {
        Self::Invalid(cause.into())
    }

    pub(crate) fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(what.into())
    }

    pub(crate) fn check_limit(count: usize, limit: usize, what: &'static str) -> Result<()> {
        if count > limit { Err(Self::TooLarge { what, limit }) } else { Ok(()) }
    }
}

pub(crate) type Result<T, E = ModuleError> = std::result::Result<T, E>;

/// A refused operation on [`Memory`](crate::Memory).
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum MemoryError {
    /// The host has no room, or too many allocations are live.
    #[error("cannot allocate {0} bytes")]
    OutOfMemory(u64),
    /// The address does not belong to a live allocation.
    #[error("{0:#x} is not the address of a live allocation")]
    NotAllocated(u64),
    /// The range leaves its allocation.
    #[error("{len} bytes at offset {offset} do not fit in an allocation of {size} bytes")]
    OutOfRange {
        /// The start of the range, from the start of the allocation.
        offset: i64,
        /// The length of the range.
        len: u64,
        /// The size of the allocation.
        size: u64,
    },
}

/// Why a launch did not run to its end.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LaunchError {
    /// The group size or count does not suit the kernel or the device.
    #[error("bad launch geometry: {0}")]
    Geometry(String),
    /// The arguments do not match the kernel's parameters.
    #[error("bad kernel argument: {0}")]
    Argument(String),
    /// The kernel needs more local memory than the device has.
    #[error("the kernel needs {needed} bytes of local memory, and the device has {limit}")]
    LocalMemory {
        /// Variables and arguments together.
        needed: u64,
        /// The device's limit.
        limit: u64,
    },
    /// The launch is too large to emulate. This is no fault of the kernel.
    #[error("the launch needs more than the emulator's budget of {0} steps")]
    OverBudget(u64),
    /// The engine's own state would not fit in memory. This is no fault of the kernel.
    #[error(transparent)]
    Memory(#[from] MemoryError),
    /// A check found a fault in the kernel. The launch stops at the first.
    #[error(transparent)]
    Finding(#[from] Box<Finding>),
}

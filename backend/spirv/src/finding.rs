//! What the kernel checks report, and how it reads.

use std::fmt;

/// A fault of a running kernel.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Finding {
    /// The entry point's name.
    pub kernel: String,
    /// The work-item at fault.
    pub work_item: WorkItem,
    /// Where it was, if the module has line information.
    pub line: Option<SourceLine>,
    /// What it did.
    pub fault: Fault,
}

/// The kinds of fault.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// An access outside the buffer that its pointer was derived from.
    #[error("out-of-bounds {access} of {bytes} bytes at {place}")]
    OutOfBounds {
        /// The kind of access.
        access: Access,
        /// Its size.
        bytes: u64,
        /// Its start.
        place: Place,
    },
    /// An access at an address that is no multiple of the alignment that the code promised.
    #[error("misaligned {access} at {place}: it needs a multiple of {alignment}")]
    Misaligned {
        /// The kind of access.
        access: Access,
        /// The promised alignment.
        alignment: u64,
        /// Its start.
        place: Place,
    },
    /// An access through a null, freed or made-up pointer.
    #[error("{access} through the invalid pointer {address:#x}, which is null, freed or made up")]
    InvalidPointer {
        /// The kind of access.
        access: Access,
        /// The pointer.
        address: u64,
    },
    /// A write to constant memory.
    #[error("write to read-only memory at {place}")]
    ReadOnly {
        /// Its start.
        place: Place,
    },
    /// A value that nothing had written had an effect.
    #[error("uninitialised value{} {used}", prefixed(" from ", .origin.as_ref()))]
    Uninitialised {
        /// The effect.
        used: Use,
        /// Where the value was read, unless the compiler had already made it an `OpUndef`.
        origin: Option<Place>,
    },
    /// The result of an integer division by zero had an effect.
    #[error("the result of an integer division by zero {used}")]
    DivisionByZero {
        /// The effect.
        used: Use,
    },
    /// An atomic operation on private memory, whose behaviour OpenCL leaves undefined.
    #[error("atomic operation at {place}")]
    PrivateAtomic {
        /// Its start.
        place: Place,
    },
    /// Two accesses to the same bytes, one of them a write, that nothing orders.
    #[error("data race: {access} at {place} is not ordered with a {other_access} by {other}")]
    Race {
        /// This work-item's access.
        access: Access,
        /// The bytes that both touch.
        place: Place,
        /// The other work-item.
        other: WorkItem,
        /// The other work-item's access.
        other_access: Access,
    },
    /// A barrier or collective that only some of its work-items reached.
    #[error("divergent {scope} {operation}: {absent} does not reach it")]
    Divergence {
        /// Who must all take part.
        scope: Scope,
        /// `barrier`, `reduction`, and so on.
        operation: &'static str,
        /// One of those that did not.
        absent: WorkItem,
    },
    /// A shuffle or broadcast whose index names no work-item, or differs where it must not.
    #[error("{scope} {operation} with the invalid index {index}: {cause}")]
    BadIndex {
        /// Who takes part.
        scope: Scope,
        /// `shuffle` or `broadcast`.
        operation: &'static str,
        /// The index.
        index: u64,
        /// What is wrong with it.
        cause: &'static str,
    },
    /// Control reached `OpUnreachable`.
    #[error("reached code that the compiler took to be unreachable")]
    Unreachable,
    /// One work-group ran past [`Limits::group_steps`](crate::Limits::group_steps).
    #[error("time-out, probably an endless loop: the work-group ran for more than {steps} steps")]
    Timeout {
        /// The limit.
        steps: u64,
    },
}

/// A work-item's position in the launch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WorkItem {
    /// Its work-group's id.
    pub group: [u32; 3],
    /// Its id within the work-group.
    pub local: [u32; 3],
}

/// A line of the kernel's source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceLine {
    /// The file, as the module names it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
}

/// A byte of a buffer or variable.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// The kind of memory.
    pub space: Space,
    /// The argument or variable, as in ``argument 1 `dst` `` or `` `tile` ``.
    pub buffer: String,
    /// Bytes from the start of the allocation or variable.
    pub offset: i64,
    /// The size of the allocation or variable.
    pub size: u64,
}

/// The kinds of memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    /// Shared by the whole launch.
    Global,
    /// Shared by the whole launch, and read-only.
    Constant,
    /// Shared by a work-group.
    Local,
    /// A work-item's own.
    Private,
}

/// The kinds of memory access.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// A plain load.
    Read,
    /// A plain store.
    Write,
    /// An atomic load.
    AtomicRead,
    /// An atomic store or read-modify-write.
    AtomicWrite,
}

/// The ways in which an undefined value has an effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// It decides a branch.
    Branch,
    /// It is part of an address or of a shuffle's index.
    Address,
    /// It is stored to global memory.
    Output,
    /// An atomic operation works on it.
    Atomic,
}

/// The work-items that take part in a barrier or collective.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The whole work-group.
    WorkGroup,
    /// One sub-group.
    SubGroup,
}

fn prefixed(prefix: &str, value: Option<&impl fmt::Display>) -> String {
    value.map(|value| format!("{prefix}{value}")).unwrap_or_default()
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { kernel, work_item, line, fault } = self;
        write!(f, "{fault}; in kernel `{kernel}`{}, {work_item}", prefixed(" at ", line.as_ref()))
    }
}

impl fmt::Display for WorkItem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "work-item {:?} of group {:?}", self.local, self.group)
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { space, buffer, offset, size } = self;
        write!(f, "offset {offset} of {buffer} ({size} bytes of {space} memory)")
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Local => "local",
            Self::Private => "private",
        })
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::AtomicRead => "read (atomic)",
            Self::AtomicWrite => "write (atomic)",
        })
    }
}

impl fmt::Display for Use {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Branch => "decides a branch",
            Self::Address => "is used as an address or index",
            Self::Output => "is stored to global memory",
            Self::Atomic => "is used in an atomic operation",
        })
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::WorkGroup => "work-group",
            Self::SubGroup => "sub-group",
        })
    }
}

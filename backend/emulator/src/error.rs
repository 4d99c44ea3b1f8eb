//! How a call fails, and the faults that the driver finds in a host.

use level_zero_sys::{inspect::Finding, *};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A kind of fault in a host's sequence of calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    MissingBarrier,
    MissingScope,
    HostMemoryChanged,
    StillInUse,
    UseAfterDestroy,
    Deadlock,
    BadPointer,
    InvalidCall,
    Leak,
    KernelRejected,
}

impl Check {
    pub fn finding(self, detail: impl Into<String>) -> Finding {
        let kind = match self {
            Self::MissingBarrier => "missing barrier, event or wait",
            Self::MissingScope => "event without a memory scope",
            Self::HostMemoryChanged => "host memory changed during a copy",
            Self::StillInUse => "object still in use",
            Self::UseAfterDestroy => "use after destroy",
            Self::Deadlock => "deadlock",
            Self::BadPointer => "bad pointer in a command",
            Self::InvalidCall => "invalid call",
            Self::Leak => "leak",
            Self::KernelRejected => "kernel rejected",
        };
        Finding { kind: kind.to_owned(), detail: detail.into() }
    }
}

/// Why a call fails.
#[derive(Debug)]
pub enum Error {
    /// The specification has a code for it.
    Code(ze_result_t),
    /// The specification leaves it undefined, so a real driver may say nothing. It is a finding.
    Fault(Check, String),
}

impl Error {
    pub fn code(&self) -> ze_result_t {
        match self {
            Self::Code(code) => *code,
            Self::Fault(Check::StillInUse, _) => ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
            Self::Fault(Check::Deadlock, _) => ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
            Self::Fault(Check::KernelRejected, _) => ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
            Self::Fault(..) => ZE_RESULT_ERROR_INVALID_ARGUMENT,
        }
    }
}

impl From<ze_result_t> for Error {
    fn from(code: ze_result_t) -> Self {
        Self::Code(code)
    }
}

/// Fails with `code` unless `condition` holds.
pub fn require(condition: bool, code: ze_result_t) -> Result<()> {
    if condition { Ok(()) } else { Err(code.into()) }
}

/// Fails with an invalid call, of which `breach` says what is wrong, unless `condition` holds.
pub fn rule(condition: bool, breach: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Fault(Check::InvalidCall, breach.to_owned())) }
}

/// Checks flags, or the value of an enumeration, against the largest that version 1.4 has.
pub fn at_most(value: u32, largest: u32) -> Result<()> {
    require(value <= largest, ZE_RESULT_ERROR_INVALID_ENUMERATION)
}

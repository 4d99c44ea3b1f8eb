//! Exit codes, and the errors that end a command.

use std::{fmt::Display, io, path::Path};

use opconform_backend::{UnknownName, yaml};
use opconform_results::{FileError, MergeError};

use crate::runner::{PoolError, Refusal};

/// The exit codes. Scripts rely on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// At least one case ran and none failed; with a baseline, no regression.
    Success = 0,
    /// Failures; with a baseline, regressions.
    Failures = 1,
    /// Bad usage or a bad input file.
    Usage = 2,
    /// Nothing ran, the device is unavailable, or the run is incomplete.
    Incomplete = 3,
}

/// Why a command stops early.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command line or an input file is wrong.
    #[error("{0}")]
    Usage(String),
    /// The work could not be finished.
    #[error("{0}")]
    Incomplete(String),
    /// Whoever read standard output has stopped, and needs no message.
    #[error("standard output is closed")]
    ClosedPipe,
}

impl Error {
    /// Bad usage.
    pub fn usage(cause: impl Display) -> Self {
        Self::Usage(cause.to_string())
    }

    /// A failure to write to `path`.
    pub fn writing(path: &Path, error: &io::Error) -> Self {
        Self::Incomplete(format!("cannot write {}: {error}", path.display()))
    }

    /// The exit code.
    pub fn exit(&self) -> Exit {
        match self {
            Self::Usage(_) => Exit::Usage,
            Self::Incomplete(_) | Self::ClosedPipe => Exit::Incomplete,
        }
    }
}

/// A bare I/O error is one of standard output. Files go through [`Error::writing`] or [`FileError`].
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Incomplete(format!("cannot write to standard output: {error}")),
        }
    }
}

impl From<Refusal> for Error {
    fn from(Refusal { is_usage, message }: Refusal) -> Self {
        if is_usage { Self::Usage(message) } else { Self::Incomplete(message) }
    }
}

impl From<PoolError> for Error {
    fn from(error: PoolError) -> Self {
        match error {
            PoolError::Refused(refusal) => refusal.into(),
            other => Self::Incomplete(other.to_string()),
        }
    }
}

impl From<MergeError> for Error {
    fn from(error: MergeError) -> Self {
        match error {
            MergeError::Missing(_) | MergeError::Incomplete(_) => {
                Self::Incomplete(error.to_string())
            }
            MergeError::Foreign(_) | MergeError::NotThePlan { .. } => Self::usage(error),
        }
    }
}

macro_rules! usage_errors {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::usage(error)
            }
        }
    )*};
}

usage_errors!(FileError, UnknownName, yaml::Error);

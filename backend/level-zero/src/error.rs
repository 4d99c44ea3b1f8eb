//! Why a device cannot be opened, and why a case did not run to its end.

use std::io;

use level_zero_sys::*;
use opconform_backend::{RunError, UnknownName};

use crate::TableError;

/// Why there is no backend.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OpenError {
    /// No device could have this name.
    #[error(transparent)]
    UnknownDevice(#[from] UnknownName),
    /// The table, or a module that it names, is faulty.
    #[error(transparent)]
    Table(#[from] TableError),
    /// The device is missing, or its driver does not work.
    #[error("{device} is unavailable: {cause}")]
    Unavailable {
        /// The name that `--device` takes.
        device: String,
        /// What is wrong.
        cause: String,
    },
}

impl OpenError {
    /// Whether the user's arguments or files are at fault, rather than the machine.
    pub fn is_usage(&self) -> bool {
        !matches!(self, Self::Unavailable { .. })
    }

    pub(crate) fn unavailable(device: &str, cause: impl ToString) -> Self {
        Self::Unavailable { device: device.to_owned(), cause: cause.to_string() }
    }
}

/// What stopped a case.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Call(#[from] CallError),
    /// After this nobody knows what the device is still doing.
    #[error(transparent)]
    Wait(CallError),
    /// After this call, the command list could not be emptied.
    #[error(transparent)]
    Stuck(CallError),
    #[error("the driver cannot build {file}: {log}")]
    Build { file: String, log: String },
    #[error("cannot map a temporary file for an upload: {0}")]
    Mapping(#[from] io::Error),
}

impl Failure {
    /// What it means for a case that takes `bytes` of the device's memory.
    pub fn for_case(self, bytes: usize) -> RunError {
        match self {
            Self::Wait(call) | Self::Stuck(call) => RunError::DeviceLost(call.to_string()),
            Self::Call(call) if is_device_loss(call) => RunError::DeviceLost(call.to_string()),
            Self::Call(call) if is_out_of_memory(call) => {
                RunError::out_of_memory(bytes, call.to_string())
            }
            other => RunError::Failed(other.to_string()),
        }
    }
}

pub(crate) fn is_device_loss(error: CallError) -> bool {
    matches!(error.code, ZE_RESULT_ERROR_DEVICE_LOST | ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET)
}

pub(crate) fn is_out_of_memory(error: CallError) -> bool {
    matches!(error.code, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY | ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY)
}

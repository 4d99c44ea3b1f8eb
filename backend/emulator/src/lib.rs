//! A Level Zero driver that needs no GPU.
//!
//! [`open`] gives the function table of one device. Kernels run on the checking SPIR-V engine, or
//! on Intel's OpenCL CPU runtime. Commands run as late as the API allows, and the driver reports
//! what a host gets away with on hardware only by luck, through [`level_zero_sys::inspect`].
//!
//! `ffi` turns C calls into methods of a `Context`. `list` records commands, `schedule` decides
//! when they run, `execute` runs them, and `history` checks that they were ordered.

mod command;
mod context;
mod cpu;
mod engine;
mod error;
mod execute;
mod ffi;
mod history;
mod kernel;
mod list;
mod memory;
mod module;
mod object;
mod order;
mod profile;
mod properties;
mod queue;
mod schedule;
mod signal;
mod span;

use level_zero_sys::Api;

use profile::PROFILES;

/// The names that [`open`] takes.
pub const DEVICES: [&str; PROFILES.len()] = {
    let mut names = [""; PROFILES.len()];
    let mut index = 0;
    while index < names.len() {
        names[index] = PROFILES[index].name;
        index += 1;
    }
    names
};

/// Why a device cannot be opened.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OpenError {
    /// The name is not in [`DEVICES`].
    #[error("there is no such built-in device (valid: {})", DEVICES.join(", "))]
    Unknown,
    /// The device needs something that is not installed.
    #[error("{0}")]
    Unavailable(String),
}

/// The functions of a driver whose one device is the one called `name`.
pub fn open(name: &str) -> Result<Api, OpenError> {
    let index = DEVICES.iter().position(|known| known.eq_ignore_ascii_case(name));
    let index = index.ok_or(OpenError::Unknown)?;
    profile::Device::open(&PROFILES[index]).map_err(OpenError::Unavailable)?;
    Ok(ffi::api(index))
}

//! Safe wrappers round the Level Zero objects that the backend uses. Each handle has one owner,
//! which keeps alive the objects that it was made from.

/// Calls a function through [`Calls`], which counts it. The call is unsafe.
macro_rules! ze {
    ($calls:expr, $function:ident($($argument:expr),* $(,)?)) => {
        level_zero_sys::call!($calls.count(stringify!($function)), $function($($argument),*))
    };
}

mod calls;
mod commands;
mod context;
mod device;
mod event;
mod memory;
mod module;

pub use calls::Calls;
pub use commands::Commands;
pub use context::Context;
pub use device::{Gpu, Limits, Properties};
pub use memory::{Allocation, Residence};
pub use module::{BuildError, Kernel, Module};

//! Bindings to the Level Zero API, opened at run time.
//!
//! A host calls through one [`Api`] table, which comes from the system's loader or from a driver
//! inside the program. [`inspect`] is the extension through which opconform's own driver reports.

mod api;
#[expect(
    missing_docs,
    non_camel_case_types,
    non_snake_case,
    unsafe_code,
    clippy::undocumented_unsafe_blocks,
    reason = "generated from the C headers"
)]
mod bindings;
pub mod inspect;
mod loader;

pub use api::{Api, CallError, Table};
pub use bindings::*;
pub use loader::{LOADER, LoadError};

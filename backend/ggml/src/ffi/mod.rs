//! ggml's C API, and owners for its handles.
//!
//! No struct of ggml's is read or written, since their layouts change between versions.

mod abort;
mod api;
mod device;
mod library;
mod memory;

pub use abort::{is_builder_abort, survive};
pub use api::{Api, Handle, Untyped, text};
pub use device::{Device, Stream};
pub use library::Library;
pub use memory::{Buffer, BufferType, Context};

//! Tensors, programs and the trait that a backend implements.
//!
//! The harness hands a backend a [`Program`] and the bytes to upload. The backend says whether it
//! supports the program, runs it and returns bytes. It never sees an expected value.

mod backend;
mod dtype;
mod params;
mod precision;
mod program;
mod suggest;
pub mod syntax;
mod view;
pub mod yaml;

pub use backend::{
    Backend, Device, Evidence, Execution, Finding, GraphTime, RunError, Unsupported,
};
pub use dtype::DType;
pub use params::{Params, Value};
pub use precision::{Activations, Format, Maths, Precision, Profile};
pub use program::{
    Buffer, BufferId, Call, GUARD, Gradient, HostMemory, Origin, Program, Step, Tensor, TensorId,
    Transfer, Usage,
};
pub use suggest::UnknownName;
pub use view::{Shape, View};

//! A checking SPIR-V engine for OpenCL kernels.
//!
//! [`Module::parse`] indexes a module, [`Module::compile`] turns one entry point into a [`Kernel`],
//! and [`Kernel::launch`] runs it on a [`Memory`]. A fault of the kernel is a [`Finding`].
//!
//! A kernel's way: `module` → `translate` → `ir` → `optimise` → `program` → `exec`.

mod error;
mod exec;
mod finding;
mod ir;
mod kernel;
mod launch;
mod memory;
mod module;
mod optimise;
mod program;
mod translate;

pub use error::{LaunchError, MemoryError, ModuleError};
pub use finding::{Access, Fault, Finding, Place, Scope, SourceLine, Space, Use, WorkItem};
pub use kernel::Kernel;
pub use launch::{Argument, Counters, Footprint, Launch, Limits, Report};
pub use memory::Memory;
pub use module::{EntryPoint, Module, Parameter, ParameterKind, SpecConstant};
pub use spirv::Capability;

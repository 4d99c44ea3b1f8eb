//! A checking SPIR-V engine for OpenCL kernels.
//!
//! [`Module::parse`] indexes a module, [`Module::compile`] turns one entry point into a [`Kernel`],
//! and [`Kernel::launch`] runs it on a [`Memory`]. A fault of the kernel is a [`Finding`].
#![expect(dead_code, reason = "the executor is not written yet")]

mod error;
mod finding;
mod kernel;
mod launch;
mod memory;
mod module;

pub use error::{LaunchError, MemoryError, ModuleError};
pub use finding::{Access, Fault, Finding, Place, Scope, SourceLine, Space, Use, WorkItem};
pub use kernel::Kernel;
pub use launch::{Argument, Counters, Footprint, Launch, Limits, Report};
pub use memory::Memory;
pub use module::{EntryPoint, Module, Parameter, ParameterKind, SpecConstant};
pub use spirv::Capability;

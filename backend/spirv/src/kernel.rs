//! A compiled kernel.

use crate::{EntryPoint, Launch, LaunchError, Memory, Module, ModuleError, Report};

/// A kernel that is ready to launch.
#[derive(Debug)]
pub struct Kernel {
    entry_point: EntryPoint,
}

impl Module {
    /// Compiles one kernel. `specialisation` holds pairs of a `SpecId` and the bits of its value.
    pub fn compile(
        &self,
        name: &str,
        specialisation: &[(u32, u64)],
    ) -> Result<Kernel, ModuleError> {
        let _ = specialisation;
        let entry_point =
            self.entry_point(name).ok_or_else(|| ModuleError::NoSuchKernel(name.into()))?;
        Ok(Kernel { entry_point: entry_point.clone() })
    }
}

impl Kernel {
    /// The kernel's signature.
    pub fn entry_point(&self) -> &EntryPoint {
        &self.entry_point
    }

    /// The bytes of its local variables, without those of its arguments.
    pub fn local_memory(&self) -> u64 {
        0
    }

    /// Runs every work-group, with all checks on.
    pub fn launch(&self, memory: &mut Memory, launch: &Launch) -> Result<Report, LaunchError> {
        let _ = (memory, launch);
        Err(LaunchError::Geometry("the engine cannot run kernels yet".into()))
    }
}

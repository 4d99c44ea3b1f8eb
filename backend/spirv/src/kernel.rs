//! A compiled kernel.

use crate::ir::Storage;
use crate::program::{self, Program};
use crate::{
    EntryPoint, Launch, LaunchError, Memory, Module, ModuleError, Report, exec, optimise, translate,
};

/// A kernel that is ready to launch.
#[derive(Debug)]
pub struct Kernel {
    entry_point: EntryPoint,
    program: Program,
}

impl Module {
    /// Compiles one kernel. `specialisation` holds pairs of a `SpecId` and the bits of its value.
    pub fn compile(
        &self,
        name: &str,
        specialisation: &[(u32, u64)],
    ) -> Result<Kernel, ModuleError> {
        let entry_point =
            self.entry_point(name).ok_or_else(|| ModuleError::NoSuchKernel(name.into()))?;
        let mut function = translate::translate(self, entry_point, specialisation)?;
        optimise::optimise(&mut function)?;
        Ok(Kernel { entry_point: entry_point.clone(), program: program::lower(function)? })
    }
}

impl Kernel {
    /// The kernel's signature.
    pub fn entry_point(&self) -> &EntryPoint {
        &self.entry_point
    }

    /// The bytes of its local variables, without those of its arguments.
    pub fn local_memory(&self) -> u64 {
        let local =
            self.program.objects.iter().filter(|object| matches!(object.storage, Storage::Local));
        local.map(|object| object.size).sum()
    }

    /// Runs every work-group, with all checks on. After an error, memory holds what was written
    /// until then.
    pub fn launch(&self, memory: &mut Memory, launch: &Launch) -> Result<Report, LaunchError> {
        exec::launch(&self.entry_point, &self.program, memory, launch)
    }
}

//! Modules: SPIR-V that has been parsed and checked against the device.

use std::{ffi::CString, sync::Arc};

use opconform_spirv::{Capability, EntryPoint};

use crate::{
    context::Context,
    cpu,
    error::Result,
    object::Id,
    profile::{Device, MAX_GROUP_SIZE},
};

/// The most bytes that a kernel's arguments may take.
pub const MAX_ARGUMENT_BYTES: usize = 2048;

/// The build flag without which a kernel addresses a buffer with 32 bits.
pub const LARGE_BUFFERS: &str = "-ze-opt-greater-than-4GB-buffer-required";

/// The value of a specialisation constant.
#[derive(Clone, Copy)]
pub struct Constant {
    pub id: u32,
    pub size: usize,
    pub bits: u64,
}

pub struct Module {
    pub spirv: opconform_spirv::Module,
    pub constants: Vec<Constant>,
    pub kernel_names: Vec<CString>,
    /// Whether it was built with [`LARGE_BUFFERS`].
    pub large_buffers: bool,
    pub cpu: Option<Arc<cpu::Program>>,
}

impl Module {
    /// Builds a module, or gives the build log. `constants` pairs each id with a function that
    /// reads so many bytes of its value, since only the module knows the size.
    pub fn build(
        device: Device,
        bytes: &[u8],
        flags: &str,
        constants: impl Iterator<Item = (u32, impl FnOnce(usize) -> u64)>,
    ) -> Result<Self, String> {
        let spirv = opconform_spirv::Module::parse(bytes).map_err(|error| error.to_string())?;
        let name = device.profile.name;
        if !device.profile.fp64 && spirv.capabilities().contains(&Capability::Float64) {
            return Err(format!("the module uses fp64, which {name} does not have"));
        }
        for kernel in spirv.entry_points() {
            if let Some(excess) = excess(device, kernel) {
                return Err(format!("kernel `{}` needs {excess}, which {name} lacks", kernel.name));
            }
        }
        let declared = spirv.spec_constants();
        let constants = constants
            .map(|(id, read)| match declared.iter().find(|constant| constant.id == id) {
                Some(found) => Ok(Constant { id, size: found.size, bits: read(found.size) }),
                None => Err(format!("the module has no specialisation constant {id}")),
            })
            .collect::<Result<Vec<_>, _>>()?;
        let names = spirv.entry_points().iter().map(|kernel| CString::new(&*kernel.name));
        Ok(Self {
            kernel_names: names.collect::<Result<_, _>>().map_err(|error| error.to_string())?,
            large_buffers: flags.split_whitespace().any(|flag| flag == LARGE_BUFFERS),
            cpu: device.cpu.map(|cpu| cpu.build(bytes, &constants).map(Arc::new)).transpose()?,
            spirv,
            constants,
        })
    }
}

/// What a kernel's signature needs beyond the device's limits.
fn excess(device: Device, kernel: &EntryPoint) -> Option<String> {
    let argument_bytes: usize = kernel.parameters.iter().map(|parameter| parameter.size).sum();
    match (kernel.sub_group_size, kernel.group_size) {
        (Some(size), _) if !device.profile.sub_group_sizes.contains(&size) => {
            Some(format!("sub-groups of {size}"))
        }
        (_, Some(size)) if !is_valid_group(size) => Some(format!("work-groups of {size:?}")),
        _ => (argument_bytes > MAX_ARGUMENT_BYTES)
            .then(|| format!("room for {argument_bytes} bytes of arguments")),
    }
}

pub fn is_valid_group(size: [u32; 3]) -> bool {
    (1..=MAX_GROUP_SIZE).contains(&size.into_iter().fold(1, u32::saturating_mul))
}

impl Context {
    pub fn destroy_module(&mut self, module: Id) -> Result<()> {
        self.kernels.require_none(|kernel| kernel.module == module)?;
        self.modules.remove(module).map(drop)
    }
}

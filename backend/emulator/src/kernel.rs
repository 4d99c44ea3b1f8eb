//! Kernel objects: compiled code, with the group size and the arguments of its next launch.

use std::sync::Arc;

use level_zero_sys::*;
use opconform_spirv::{Argument, EntryPoint, ParameterKind};

use crate::{
    context::Context,
    cpu,
    error::{Check, Error, Result, require, rule},
    module::{LARGE_BUFFERS, Module, is_valid_group},
    object::Id,
    profile::MAX_GROUP_SIZE,
};

pub enum Compiled {
    Engine(Box<opconform_spirv::Kernel>),
    Cpu(cpu::Kernel),
}

impl Compiled {
    fn new(module: &Module, name: &str) -> Result<Self, String> {
        if let Some(program) = &module.cpu {
            return cpu::Kernel::new(program, name).map(Self::Cpu);
        }
        let constants: Vec<_> = module.constants.iter().map(|it| (it.id, it.bits)).collect();
        let kernel = module.spirv.compile(name, &constants).map_err(|error| error.to_string())?;
        Ok(Self::Engine(Box::new(kernel)))
    }

    /// The bytes of its local variables.
    fn local_memory(&self) -> u64 {
        match self {
            Self::Engine(kernel) => kernel.local_memory(),
            Self::Cpu(kernel) => kernel.local_memory,
        }
    }
}

/// What all launches of a kernel share.
pub struct Code {
    pub entry_point: EntryPoint,
    pub sub_group_size: u32,
    pub compiled: Compiled,
}

pub struct Kernel {
    pub module: Id,
    code: Arc<Code>,
    group_size: Option<[u32; 3]>,
    arguments: Vec<Option<Argument>>,
}

/// One launch, with the kernel's state at the time that it was appended.
pub struct Dispatch {
    pub code: Arc<Code>,
    pub group_size: [u32; 3],
    pub group_count: [u32; 3],
    pub arguments: Vec<Argument>,
}

impl Kernel {
    pub fn set_group_size(&mut self, size: [u32; 3]) -> Result<()> {
        let as_required = self.code.entry_point.group_size.is_none_or(|required| required == size);
        require(is_valid_group(size) && as_required, ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION)?;
        self.group_size = Some(size);
        Ok(())
    }

    /// Sets an argument of `size` bytes. No `value` means null, or that much local memory.
    pub fn set_argument(&mut self, index: usize, size: usize, value: Option<&[u8]>) -> Result<()> {
        let parameter = self.code.entry_point.parameters.get(index);
        let parameter = parameter.ok_or(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX)?;
        let fits = match parameter.kind {
            ParameterKind::Local => size > 0,
            _ => size == parameter.size,
        };
        require(fits, ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE)?;
        self.arguments[index] = Some(match parameter.kind {
            ParameterKind::Local => {
                rule(value.is_none(), "a local-memory argument takes a size and no value")?;
                Argument::Local(size as u64)
            }
            ParameterKind::Pointer => {
                let bytes = value.and_then(<[u8]>::first_chunk);
                Argument::Pointer(bytes.map_or(0, |&bytes| u64::from_ne_bytes(bytes)))
            }
            _ => Argument::Value(value.map_or_else(|| vec![0; size], <[u8]>::to_vec)),
        });
        Ok(())
    }

    pub fn describe(&self, out: &mut ze_kernel_properties_t) {
        let Code { entry_point, sub_group_size, compiled } = &*self.code;
        let [x, y, z] = entry_point.group_size.unwrap_or_default();
        *out = ze_kernel_properties_t {
            stype: out.stype,
            pNext: out.pNext,
            numKernelArgs: entry_point.parameters.len() as u32,
            requiredGroupSizeX: x,
            requiredGroupSizeY: y,
            requiredGroupSizeZ: z,
            requiredSubgroupSize: entry_point.sub_group_size.unwrap_or(0),
            maxSubgroupSize: *sub_group_size,
            maxNumSubgroups: MAX_GROUP_SIZE / sub_group_size,
            localMemSize: compiled.local_memory() as u32,
            ..Default::default()
        };
    }

    fn local_memory(&self) -> u64 {
        let size = |argument: &Argument| match argument {
            Argument::Local(size) => *size,
            _ => 0,
        };
        let own = self.code.compiled.local_memory();
        self.arguments.iter().flatten().map(size).fold(own, u64::saturating_add)
    }
}

impl Context {
    pub fn create_kernel(&mut self, id: Id, name: &str) -> Result<Id> {
        let module = self.modules.get(id)?;
        let entry_point = module.spirv.entry_point(name);
        let entry_point = entry_point.ok_or(ZE_RESULT_ERROR_INVALID_KERNEL_NAME)?.clone();
        let compiled = Compiled::new(module, name)
            .map_err(|cause| Error::Fault(Check::KernelRejected, format!("`{name}`: {cause}")))?;
        let default = self.device.profile.default_sub_group_size;
        let sub_group_size = entry_point.sub_group_size.unwrap_or(default);
        let kernel = Kernel {
            module: id,
            group_size: None,
            arguments: vec![None; entry_point.parameters.len()],
            code: Arc::new(Code { entry_point, sub_group_size, compiled }),
        };
        self.check_local_memory(&kernel)?;
        Ok(self.kernels.insert(self.last_id.advance(), kernel))
    }

    pub fn destroy_kernel(&mut self, kernel: Id) -> Result<()> {
        self.release(kernel);
        self.kernels.remove(kernel).map(drop)
    }

    /// A launch of a kernel as it is set up now, and the objects that the launch uses.
    pub fn dispatch(&self, id: Id, group_count: [u32; 3]) -> Result<(Dispatch, Vec<Id>)> {
        let kernel = self.kernels.get(id)?;
        let name = &kernel.code.entry_point.name;
        let invalid = |what: &str| Error::Fault(Check::InvalidCall, format!("`{name}` {what}"));
        let group_size = kernel.group_size.ok_or_else(|| invalid("has no group size"))?;
        if group_count.contains(&0) {
            return Err(invalid("is launched with no work-groups"));
        }
        self.check_local_memory(kernel)?;

        let large_buffers = self.modules.get(kernel.module)?.large_buffers;
        let mut uses = vec![id];
        let mut arguments = Vec::with_capacity(kernel.arguments.len());
        for (index, argument) in kernel.arguments.iter().enumerate() {
            let argument = argument.clone();
            let argument = argument.ok_or_else(|| invalid(&format!("lacks argument {index}")))?;
            if let Argument::Pointer(address @ 1..) = argument {
                let allocation = self.memory.find_allocated(address)?;
                if allocation.len > self.device.largest_allocation() && !large_buffers {
                    return Err(invalid(&format!("needs {LARGE_BUFFERS} for argument {index}")));
                }
                uses.push(allocation.id);
            }
            arguments.push(argument);
        }
        Ok((Dispatch { code: Arc::clone(&kernel.code), group_size, group_count, arguments }, uses))
    }

    fn check_local_memory(&self, kernel: &Kernel) -> Result<()> {
        let (needed, limit) = (kernel.local_memory(), self.device.local_memory());
        if needed > limit {
            let name = &kernel.code.entry_point.name;
            let detail = format!("`{name}` needs {needed} bytes of local memory, and has {limit}");
            return Err(Error::Fault(Check::KernelRejected, detail));
        }
        Ok(())
    }
}

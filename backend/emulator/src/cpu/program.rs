//! Programs and kernels of the CPU runtime.

use std::{
    array,
    ffi::CString,
    ptr::{self, null, null_mut},
    sync::Arc,
    time::{Duration, Instant},
};

use opconform_spirv::Argument;

use super::{Runtime, cache, opencl::*};
use crate::{kernel::Dispatch, module::Constant};

pub struct Program {
    runtime: &'static Runtime,
    handle: Handle,
}

impl Runtime {
    /// Builds a module, from the cache if it can. An error holds the build log.
    pub fn build(&'static self, spirv: &[u8], constants: &[Constant]) -> Result<Program, String> {
        let values: Vec<_> = constants.iter().map(|it| (it.id, it.bits)).collect();
        let setting = format!("{} {} {values:?}\n", self.version, self.processor);
        let entry = cache::Entry::new(&[setting.as_bytes(), spirv].concat());
        let cached = entry.as_ref().and_then(cache::Entry::load);
        if let Some(program) = cached.and_then(|binary| self.load(&binary).ok()) {
            return Ok(program);
        }
        let program = self.compile(spirv, constants)?;
        if let (Some(entry), Ok(binary)) = (entry, program.binary()) {
            entry.store(&binary);
        }
        Ok(program)
    }

    fn compile(&'static self, spirv: &[u8], constants: &[Constant]) -> Result<Program, String> {
        // SAFETY: the context is live, and the bytes come with their length.
        let handle = create("reading SPIR-V", |status| unsafe {
            (self.cl.clCreateProgramWithIL)(self.context, spirv.as_ptr(), spirv.len(), status)
        })?;
        let program = Program { runtime: self, handle };
        for &Constant { id, size, bits } in constants {
            let (value, set) = (bits.to_le_bytes(), self.cl.clSetProgramSpecializationConstant);
            // SAFETY: the program is live, and no more is read than `value` holds.
            check("setting a constant", unsafe { set(handle, id, size.min(8), value.as_ptr()) })?;
        }
        program.built()
    }

    fn load(&'static self, binary: &[u8]) -> Result<Program, String> {
        let (start, len, call) = (binary.as_ptr(), binary.len(), self.cl.clCreateProgramWithBinary);
        // SAFETY: the context and device are live, and the one binary comes with its length.
        let handle = create("reading a binary", |status| unsafe {
            call(self.context, 1, &self.device, &len, &start, null_mut(), status)
        })?;
        Program { runtime: self, handle }.built()
    }
}

impl Program {
    fn built(self) -> Result<Self, String> {
        let Runtime { cl, device, .. } = self.runtime;
        // SAFETY: the program and device are live, and the query passes a buffer with its size.
        unsafe {
            if (cl.clBuildProgram)(self.handle, 1, device, c"".as_ptr(), null(), null()) == 0 {
                return Ok(self);
            }
            Err(query_text(|size, out, len| {
                (cl.clGetProgramBuildInfo)(self.handle, *device, PROGRAM_BUILD_LOG, size, out, len)
            })?)
        }
    }

    fn binary(&self) -> Result<Vec<u8>, String> {
        let (handle, info) = (self.handle, self.runtime.cl.clGetProgramInfo);
        // SAFETY: the program is live and has one binary, for which there is room.
        unsafe {
            let size = query_number(|n, out, len| info(handle, PROGRAM_BINARY_SIZES, n, out, len))?;
            let mut binary = vec![0_u8; size as usize];
            let mut start = binary.as_mut_ptr();
            let (size, out) = (size_of_val(&start), (&raw mut start).cast());
            check("saving a binary", info(handle, PROGRAM_BINARIES, size, out, null_mut()))?;
            Ok(binary)
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program is live, and this is its one owner.
        unsafe { (self.runtime.cl.clReleaseProgram)(self.handle) };
    }
}

pub struct Kernel {
    program: Arc<Program>,
    handle: Handle,
    /// The bytes of its local variables.
    pub local_memory: u64,
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Self, String> {
        let Runtime { cl, device, .. } = program.runtime;
        let name = CString::new(name).map_err(|error| error.to_string())?;
        // SAFETY: the program is live, and the name is terminated.
        let handle = create("creating a kernel", |status| unsafe {
            (cl.clCreateKernel)(program.handle, name.as_ptr(), status)
        })?;
        let mut kernel = Self { program: Arc::clone(program), handle, local_memory: 0 };
        // SAFETY: the kernel and device are live, and the query passes a buffer with its size.
        kernel.local_memory = query_number(|size, out, len| unsafe {
            (cl.clGetKernelWorkGroupInfo)(handle, *device, KERNEL_LOCAL_MEM_SIZE, size, out, len)
        })?;
        Ok(kernel)
    }

    /// Runs the kernel to its end, and gives the time that it took.
    pub fn launch(&self, dispatch: &Dispatch) -> Result<Duration, String> {
        let Runtime { cl, queue, .. } = self.program.runtime;
        for (index, argument) in (0..).zip(&dispatch.arguments) {
            check("setting an argument", self.set(index, argument))?;
        }
        let local = dispatch.group_size.map(|size| size as usize);
        let global: [_; 3] = array::from_fn(|dim| local[dim] * dispatch.group_count[dim] as usize);
        let (global, local, run) = (global.as_ptr(), local.as_ptr(), cl.clEnqueueNDRangeKernel);
        let start = Instant::now();
        // SAFETY: the handles are live, both sizes have three dimensions, and the context keeps
        // the arguments' allocations until the command is complete. What the kernel then does is
        // as unchecked as on a GPU, which is why backends run in a worker process.
        unsafe {
            check(
                "launching",
                run(*queue, self.handle, 3, null(), global, local, 0, null(), null()),
            )?;
            check("running a kernel", (cl.clFinish)(*queue))?;
        }
        Ok(start.elapsed())
    }

    fn set(&self, index: u32, argument: &Argument) -> i32 {
        let cl = &self.program.runtime.cl;
        // SAFETY: the kernel is live, and a value comes with its length.
        unsafe {
            match argument {
                Argument::Pointer(address) => {
                    let pointer = ptr::with_exposed_provenance(*address as usize);
                    (cl.clSetKernelArgSVMPointer)(self.handle, index, pointer)
                }
                Argument::Local(size) => {
                    (cl.clSetKernelArg)(self.handle, index, *size as usize, null())
                }
                Argument::Value(bytes) => {
                    (cl.clSetKernelArg)(self.handle, index, bytes.len(), bytes.as_ptr())
                }
            }
        }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: the kernel is live, and this is its one owner.
        unsafe { (self.program.runtime.cl.clReleaseKernel)(self.handle) };
    }
}

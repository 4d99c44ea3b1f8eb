//! Running SPIR-V on Intel's OpenCL CPU runtime, a compiler that shares nothing with the engine.
//!
//! The runtime works on any memory of the process, so it only ever sees programs and launches.

#![expect(unsafe_code, reason = "calls OpenCL")]

mod cache;
mod opencl;
mod program;

use std::{
    env,
    ptr::{null, null_mut},
    sync::OnceLock,
};

use opencl::*;
pub use program::{Kernel, Program};

/// The variable that names the runtime's library, where no ICD file does.
const LIBRARY_VARIABLE: &str = "OPCONFORM_OPENCL";

const ICD_LOADER: &str = if cfg!(windows) { "OpenCL.dll" } else { "libOpenCL.so.1" };

/// The runtime's CPU device. There is one for the life of the process.
pub struct Runtime {
    cl: OpenCl,
    device: Handle,
    context: Handle,
    queue: Handle,
    pub processor: String,
    pub version: String,
    pub memory: u64,
    pub local_memory: u64,
}

impl Runtime {
    pub fn get() -> Result<&'static Self, String> {
        static RUNTIME: OnceLock<Result<Runtime, String>> = OnceLock::new();
        RUNTIME.get_or_init(Self::open).as_ref().map_err(|cause| {
            format!(
                "Intel's OpenCL CPU runtime is not available: {cause}. Install it \
                 (`pip install intel-opencl-rt intel-cmplr-lib-rt`), and set {LIBRARY_VARIABLE} \
                 to the path of its libintelocl.so"
            )
        })
    }

    fn open() -> Result<Self, String> {
        let library = env::var_os(LIBRARY_VARIABLE).unwrap_or_else(|| ICD_LOADER.into());
        let cl = OpenCl::open(&library)?;
        let device = intel_cpu(&cl).ok_or("no OpenCL platform of Intel's has a CPU device")?;
        // SAFETY: `device` is live, and the queries pass buffers with their sizes.
        unsafe {
            let info = cl.clGetDeviceInfo;
            let text = |name| query_text(|size, out, len| info(device, name, size, out, len));
            let number = |name| query_number(|size, out, len| info(device, name, size, out, len));
            let context = create("creating a context", |status| {
                (cl.clCreateContext)(null(), 1, &device, null(), null(), status)
            })?;
            let queue = create("creating a queue", |status| {
                (cl.clCreateCommandQueueWithProperties)(context, device, null(), status)
            })?;
            Ok(Self {
                processor: text(DEVICE_NAME)?,
                version: text(DRIVER_VERSION)?,
                memory: number(DEVICE_GLOBAL_MEM_SIZE)?,
                local_memory: number(DEVICE_LOCAL_MEM_SIZE)?,
                cl,
                device,
                context,
                queue,
            })
        }
    }
}

fn intel_cpu(cl: &OpenCl) -> Option<Handle> {
    let (mut platforms, mut count) = ([Handle::NULL; 16], 0);
    // SAFETY: each call gets a live handle, and buffers with their sizes.
    unsafe {
        (cl.clGetPlatformIDs)(platforms.len() as u32, platforms.as_mut_ptr(), &mut count);
        platforms.into_iter().take(count as usize).find_map(|platform| {
            let vendor = query_text(|size, out, len| {
                (cl.clGetPlatformInfo)(platform, PLATFORM_VENDOR, size, out, len)
            });
            let mut device = Handle::NULL;
            let found = vendor.ok()?.starts_with("Intel")
                && (cl.clGetDeviceIDs)(platform, DEVICE_TYPE_CPU, 1, &mut device, null_mut()) == 0;
            found.then_some(device)
        })
    }
}

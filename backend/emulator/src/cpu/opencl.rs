//! The few OpenCL functions that the CPU device needs, from a library that is opened at run time.

use std::{
    error::Error,
    ffi::{OsStr, c_char, c_void},
    ptr,
};

use libloading::Library;

/// An OpenCL object. All are safe to share between threads, but for a kernel's arguments.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle(*mut c_void);

// SAFETY: see above. A kernel is used only under the lock of its Level Zero context.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Handle {
    pub const NULL: Self = Self(ptr::null_mut());
}

pub const DEVICE_TYPE_CPU: u64 = 1 << 1;
pub const PLATFORM_VENDOR: u32 = 0x0903;
pub const DEVICE_GLOBAL_MEM_SIZE: u32 = 0x101f;
pub const DEVICE_LOCAL_MEM_SIZE: u32 = 0x1023;
pub const DEVICE_NAME: u32 = 0x102b;
pub const DRIVER_VERSION: u32 = 0x102d;
pub const PROGRAM_BINARY_SIZES: u32 = 0x1165;
pub const PROGRAM_BINARIES: u32 = 0x1166;
pub const PROGRAM_BUILD_LOG: u32 = 0x1183;
pub const KERNEL_LOCAL_MEM_SIZE: u32 = 0x11b2;

type In = *const c_void;
type Out = *mut c_void;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[expect(non_snake_case, reason = "these are the specification's names")]
        pub struct OpenCl {
            $(pub $name: unsafe extern "system" fn($($parameter),*) -> $result,)*
        }

        impl OpenCl {
            /// Opens a runtime or an ICD loader, for the life of the process.
            pub fn open(path: &OsStr) -> Result<Self, String> {
                let cause = |error: libloading::Error| error.source().unwrap_or(&error).to_string();
                // SAFETY: an OpenCL library's initialisers have no preconditions, each symbol is
                // given its type in the specification, and the library is never unloaded.
                unsafe {
                    let library = Box::leak(Box::new(Library::new(path).map_err(cause)?));
                    Ok(Self { $($name: *library.get(stringify!($name)).map_err(cause)?,)* })
                }
            }
        }
    };
}

functions! {
    clGetPlatformIDs(u32, *mut Handle, *mut u32) -> i32;
    clGetPlatformInfo(Handle, u32, usize, Out, *mut usize) -> i32;
    clGetDeviceIDs(Handle, u64, u32, *mut Handle, *mut u32) -> i32;
    clGetDeviceInfo(Handle, u32, usize, Out, *mut usize) -> i32;
    clCreateContext(In, u32, *const Handle, In, In, *mut i32) -> Handle;
    clCreateCommandQueueWithProperties(Handle, Handle, In, *mut i32) -> Handle;
    clCreateProgramWithIL(Handle, *const u8, usize, *mut i32) -> Handle;
    clCreateProgramWithBinary(
        Handle, u32, *const Handle, *const usize, *const *const u8, *mut i32, *mut i32
    ) -> Handle;
    clSetProgramSpecializationConstant(Handle, u32, usize, *const u8) -> i32;
    clBuildProgram(Handle, u32, *const Handle, *const c_char, In, In) -> i32;
    clGetProgramInfo(Handle, u32, usize, Out, *mut usize) -> i32;
    clGetProgramBuildInfo(Handle, Handle, u32, usize, Out, *mut usize) -> i32;
    clReleaseProgram(Handle) -> i32;
    clCreateKernel(Handle, *const c_char, *mut i32) -> Handle;
    clGetKernelWorkGroupInfo(Handle, Handle, u32, usize, Out, *mut usize) -> i32;
    clSetKernelArg(Handle, u32, usize, *const u8) -> i32;
    clSetKernelArgSVMPointer(Handle, u32, In) -> i32;
    clReleaseKernel(Handle) -> i32;
    clEnqueueNDRangeKernel(Handle, Handle, u32, In, *const usize, *const usize, u32, In, In) -> i32;
    clFinish(Handle) -> i32;
}

pub fn check(what: &str, status: i32) -> Result<(), String> {
    if status == 0 { Ok(()) } else { Err(format!("OpenCL error {status} while {what}")) }
}

/// Calls a function that returns an object, and reports through a pointer.
pub fn create(what: &str, call: impl FnOnce(*mut i32) -> Handle) -> Result<Handle, String> {
    let mut status = 0;
    let handle = call(&mut status);
    check(what, status).map(|()| handle)
}

/// The answer to a `clGet*Info` query, to which `call` passes its three last arguments.
fn query(call: impl Fn(usize, Out, *mut usize) -> i32) -> Result<Vec<u8>, String> {
    let mut size = 0;
    check("querying a size", call(0, ptr::null_mut(), &mut size))?;
    let mut bytes = vec![0_u8; size];
    check("querying a value", call(size, bytes.as_mut_ptr().cast(), ptr::null_mut()))?;
    Ok(bytes)
}

pub fn query_text(call: impl Fn(usize, Out, *mut usize) -> i32) -> Result<String, String> {
    Ok(String::from_utf8_lossy(&query(call)?).trim_matches(['\0', ' ', '\n']).to_owned())
}

pub fn query_number(call: impl Fn(usize, Out, *mut usize) -> i32) -> Result<u64, String> {
    let bytes = query(call)?.try_into().map_err(|_| "an OpenCL query gave no 64-bit number")?;
    Ok(u64::from_ne_bytes(bytes))
}

//! Modules, and the kernels in them.

#![expect(unsafe_code, reason = "calls the driver")]

use std::{
    ffi::{CStr, CString, c_void},
    ptr::{null, null_mut},
    sync::Arc,
};

use level_zero_sys::*;

use super::{Context, context::Owned};

/// A module that the driver has built for the device.
pub struct Module(Owned<_ze_module_handle_t>);

/// Why a module was not built.
#[derive(Clone, Debug)]
pub struct BuildError {
    pub call: CallError,
    /// What the driver's compiler printed.
    pub log: String,
}

impl Module {
    /// Builds `spirv`, with the bytes of specialisation `constants` by their ids.
    pub fn new(
        context: &Arc<Context>,
        spirv: &[u8],
        constants: &[(u32, Vec<u8>)],
        flags: &CStr,
    ) -> Result<Self, BuildError> {
        // The API gives a value no size, so each gets the room of the widest.
        let widen = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        let (ids, words): (Vec<u32>, Vec<u64>) =
            constants.iter().map(|(id, bytes)| (*id, widen(bytes))).unzip();
        let mut values: Vec<*const c_void> =
            words.iter().map(|word| (&raw const *word).cast()).collect();
        let specialization = ze_module_constants_t {
            numConstants: ids.len() as u32,
            pConstantIds: ids.as_ptr(),
            pConstantValues: values.as_mut_ptr(),
        };
        let desc = ze_module_desc_t {
            stype: ZE_STRUCTURE_TYPE_MODULE_DESC,
            pNext: null(),
            format: ZE_MODULE_FORMAT_IL_SPIRV,
            inputSize: spirv.len(),
            pInputModule: spirv.as_ptr(),
            pBuildFlags: flags.as_ptr(),
            pConstants: if ids.is_empty() { null() } else { &specialization },
        };
        let Context { calls, handle, device, .. } = &**context;
        let mut log = null_mut();
        // SAFETY: all that the descriptor points to outlives the call.
        let built = unsafe {
            Owned::new(
                context,
                |to| ze!(calls, zeModuleCreate(*handle, *device, &desc, to, &mut log)),
                |it, module| ze!(it.calls, zeModuleDestroy(module)),
            )
        };
        // SAFETY: the driver has just made the log, if there is one.
        let log = unsafe { take_log(context, log) }.unwrap_or_default();
        built.map(Self).map_err(|call| BuildError { call, log })
    }
}

/// Reads and destroys a build log.
///
/// # Safety
/// `log` is null, or live with no other owner.
unsafe fn take_log(context: &Context, log: ze_module_build_log_handle_t) -> Option<String> {
    if log.is_null() {
        return None;
    }
    let (calls, mut size) = (&context.calls, 0);
    // SAFETY: the log is live until the last call, and `bytes` has the size that the driver gave.
    unsafe {
        let sized = ze!(calls, zeModuleBuildLogGetString(log, &mut size, null_mut()));
        let mut bytes = vec![0_u8; size + 1];
        let read = ze!(calls, zeModuleBuildLogGetString(log, &mut size, bytes.as_mut_ptr().cast()));
        ze!(calls, zeModuleBuildLogDestroy(log)).and(sized).and(read).ok()?;
        Some(CStr::from_bytes_until_nul(&bytes).ok()?.to_string_lossy().trim().to_owned())
    }
}

/// A kernel, with the group size and the arguments that its next launch takes.
pub struct Kernel {
    pub(super) kernel: Owned<_ze_kernel_handle_t>,
    /// Dropped after the kernel, as Level Zero requires.
    _module: Arc<Module>,
    /// What a GPU's compiler made of it, by name. Empty on opconform's own driver.
    pub figures: Vec<(&'static str, u64)>,
}

impl Kernel {
    /// The kernel called `name`.
    pub fn new(module: &Arc<Module>, name: &str) -> Result<Self, CallError> {
        // A name from SPIR-V holds no NUL, and the driver refuses an empty one.
        let name = CString::new(name).unwrap_or_default();
        let desc = ze_kernel_desc_t {
            stype: ZE_STRUCTURE_TYPE_KERNEL_DESC,
            pKernelName: name.as_ptr(),
            ..Default::default()
        };
        let Owned { context, handle, .. } = &module.0;
        // SAFETY: the module is live, and the name outlives the call.
        let kernel = unsafe {
            Owned::new(
                context,
                |to| ze!(context.calls, zeKernelCreate(*handle, &desc, to)),
                |it, kernel| ze!(it.calls, zeKernelDestroy(kernel)),
            )
        }?;
        let figures = if context.inspector.is_none() { figures(&kernel)? } else { Vec::new() };
        Ok(Self { kernel, _module: Arc::clone(module), figures })
    }

    /// Sets the size of a work-group.
    pub fn set_group_size(&mut self, [x, y, z]: [u32; 3]) -> Result<(), CallError> {
        // SAFETY: the kernel is live.
        unsafe { ze!(self.kernel.calls(), zeKernelSetGroupSize(self.kernel.handle, x, y, z)) }
    }

    /// Sets an argument that is passed by value, as a pointer also is.
    pub fn set_bytes(&mut self, index: u32, bytes: &[u8]) -> Result<(), CallError> {
        let (kernel, value) = (self.kernel.handle, bytes.as_ptr().cast());
        // SAFETY: the kernel is live, and the driver copies the bytes.
        unsafe {
            ze!(self.kernel.calls(), zeKernelSetArgumentValue(kernel, index, bytes.len(), value))
        }
    }

    /// Sets an argument that has only a size: local memory, or a null pointer.
    pub fn set_size(&mut self, index: u32, size: usize) -> Result<(), CallError> {
        let kernel = self.kernel.handle;
        // SAFETY: the kernel is live, and the value may be null.
        unsafe { ze!(self.kernel.calls(), zeKernelSetArgumentValue(kernel, index, size, null())) }
    }
}

fn figures(kernel: &Owned<_ze_kernel_handle_t>) -> Result<Vec<(&'static str, u64)>, CallError> {
    let mut properties =
        ze_kernel_properties_t { stype: ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, ..Default::default() };
    // SAFETY: the kernel is live, and the structure has its type set.
    unsafe { ze!(kernel.calls(), zeKernelGetProperties(kernel.handle, &mut properties)) }?;
    Ok(vec![
        ("SIMD width", properties.maxSubgroupSize.into()),
        ("spill bytes", properties.spillMemSize.into()),
        ("private bytes", properties.privateMemSize.into()),
    ])
}

//! The context, and ownership of the handles that are made in it.

#![expect(unsafe_code, reason = "calls the driver")]

use std::{ptr::null_mut, sync::Arc};

use level_zero_sys::{inspect::Inspector, *};

use super::{Calls, Gpu, Properties};

/// A context on one device.
pub struct Context {
    pub calls: Arc<Calls>,
    pub properties: Properties,
    /// The extension of opconform's own driver, if that is the driver.
    pub inspector: Option<Inspector>,
    pub(super) device: ze_device_handle_t,
    pub(super) handle: ze_context_handle_t,
}

// SAFETY: Level Zero's handles belong to no thread.
unsafe impl Send for Context {}
// SAFETY: the functions that take a context or a device may be called from several threads at once.
unsafe impl Sync for Context {}

impl Context {
    /// Reads the device's properties, which nothing does again.
    pub fn new(gpu: &Gpu) -> Result<Arc<Self>, CallError> {
        let properties = gpu.properties()?;
        let calls = Arc::clone(&gpu.calls);
        let desc =
            ze_context_desc_t { stype: ZE_STRUCTURE_TYPE_CONTEXT_DESC, ..Default::default() };
        let mut handle = null_mut();
        // SAFETY: drivers live as long as the process, and the descriptor is complete.
        unsafe { ze!(calls, zeContextCreate(gpu.driver, &desc, &mut handle)) }?;
        let mut context = Self { calls, properties, inspector: None, device: gpu.device, handle };
        let api = gpu.calls.count("zeDriverGetExtensionFunctionAddress");
        // SAFETY: the context was just made from this driver.
        context.inspector = unsafe { Inspector::find(api, gpu.driver, handle) }?;
        Ok(Arc::new(context))
    }

    /// Tells a driver that reports on waits where the next one comes from.
    pub(super) fn name_next_wait(&self, site: &str) {
        if let Some(inspector) = &self.inspector {
            inspector.name_next_wait(site);
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: everything made in the context holds it, so nothing of that is left.
        let _ = unsafe { ze!(self.calls, zeContextDestroy(self.handle)) };
    }
}

/// Releases a handle of a context.
pub(super) type Destroy<T> = unsafe fn(&Context, *mut T) -> Result<(), CallError>;

/// A handle that is released when this is dropped.
pub(super) struct Owned<T> {
    pub context: Arc<Context>,
    pub handle: *mut T,
    destroy: Destroy<T>,
}

// SAFETY: Level Zero's handles belong to no thread.
unsafe impl<T> Send for Owned<T> {}
// SAFETY: the wrappers take `&mut self` for each function that changes an object.
unsafe impl<T> Sync for Owned<T> {}

impl<T> Owned<T> {
    /// Owns the handle that `create` writes.
    ///
    /// # Safety
    /// If `create` succeeds, it has written a new handle that `destroy` releases.
    pub unsafe fn new(
        context: &Arc<Context>,
        create: impl FnOnce(*mut *mut T) -> Result<(), CallError>,
        destroy: Destroy<T>,
    ) -> Result<Self, CallError> {
        let mut handle = null_mut();
        create(&mut handle)?;
        Ok(Self { context: Arc::clone(context), handle, destroy })
    }

    /// The function table.
    pub fn calls(&self) -> &Calls {
        &self.context.calls
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the handle is live and has no other owner. Only a lost device refuses, and then
        // there is nothing more to do.
        let _ = unsafe { (self.destroy)(&self.context, self.handle) };
    }
}

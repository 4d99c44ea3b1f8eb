//! A device of one of ggml's backends, and a stream that computes on it.

#![expect(unsafe_code, reason = "calls ggml's C API")]

use std::{
    cell::Cell,
    ffi::{CStr, c_char, c_int},
    mem, ptr,
    rc::Rc,
    time::Instant,
};

use opconform_backend::{GraphTime, RunError};

use super::{Api, BufferType, Handle, Library, abort, api::text};
use crate::OpenError;

/// A device. Its handles last as long as the process.
#[derive(Clone)]
pub struct Device {
    /// The build that it belongs to.
    pub api: Rc<Api>,
    /// Its name, such as `SYCL0`.
    pub name: String,
    /// What its driver calls it.
    pub description: String,
    /// The name of its registry, such as `SYCL`.
    pub family: String,
    /// Whether ggml takes it for a GPU.
    pub is_gpu: bool,
    registry: Handle,
    handle: Handle,
}

impl Device {
    /// Starts the backend in `library`, and lists its devices.
    pub fn all(api: &Rc<Api>, library: &Library, entry: &str) -> Result<Vec<Self>, OpenError> {
        const GPU_TYPES: [c_int; 2] = [1, 2];
        let Some(registry) = library.registry(entry)? else { return Ok(Vec::new()) };
        let ggml = &api.ggml;
        // SAFETY: the registry is live, the indices are below its count, and it owns the strings.
        unsafe {
            let handles = (0..(ggml.backend_reg_dev_count)(registry))
                .filter_map(|index| (ggml.backend_reg_dev_get)(registry, index));
            let describe = |handle| Self {
                api: Rc::clone(api),
                name: text((ggml.backend_dev_name)(handle)),
                description: text((ggml.backend_dev_description)(handle)).trim().to_owned(),
                family: text((ggml.backend_reg_name)(registry)),
                is_gpu: GPU_TYPES.contains(&(ggml.backend_dev_type)(handle)),
                registry,
                handle,
            };
            Ok(handles.map(describe).collect())
        }
    }

    /// Its memory in bytes, if it says.
    pub fn memory(&self) -> Option<u64> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the device is live, and both outputs are writable.
        unsafe { (self.api.ggml.backend_dev_memory)(self.handle, &raw mut free, &raw mut total) };
        (total > 0).then_some(total as u64)
    }

    /// Its ordinary memory.
    pub fn buffer_type(&self) -> BufferType {
        // SAFETY: the device is live.
        BufferType::new(&self.api, unsafe { (self.api.ggml.backend_dev_buffer_type)(self.handle) })
    }

    /// Its pinned host memory, if it has any.
    pub fn pinned_type(&self) -> Option<BufferType> {
        // SAFETY: the device is live.
        let handle = unsafe { (self.api.ggml.backend_dev_host_buffer_type)(self.handle) }?;
        Some(BufferType::new(&self.api, handle))
    }

    /// The buffer types that rearrange weights, in the order in which llama.cpp tries them.
    pub fn repacking_types(&self) -> Vec<BufferType> {
        type List = unsafe extern "C" fn(Handle) -> *const Option<Handle>;
        // SAFETY: this is `ggml_backend_dev_get_extra_bufts_t`; its list ends with a null.
        unsafe {
            let list = self.extension::<List>(c"ggml_backend_dev_get_extra_bufts");
            let first = list.map(|list| list(self.handle)).filter(|first| !first.is_null());
            let handles = (0..).map_while(|index| *first?.add(index));
            handles.map(|handle| BufferType::new(&self.api, handle)).collect()
        }
    }

    /// The names of the optional features that the backend was built with.
    pub fn features(&self) -> Vec<String> {
        /// Each `struct ggml_backend_feature` is a name and a value.
        type List = unsafe extern "C" fn(Handle) -> *const [*const c_char; 2];
        // SAFETY: this is `ggml_backend_get_features_t`; its list ends with a null name.
        unsafe {
            let list = self.extension::<List>(c"ggml_backend_get_features");
            let first = list.map(|list| list(self.registry)).filter(|first| !first.is_null());
            let names = (0..).map_while(|index| Some((*first?.add(index))[0]));
            names.take_while(|name| !name.is_null()).map(|name| text(name)).collect()
        }
    }

    /// Whether it claims the op that yields `tensor`.
    ///
    /// # Safety
    /// `tensor` is a live tensor of this build.
    pub unsafe fn supports(&self, tensor: Handle) -> bool {
        // SAFETY: the device is live, and the caller vouches for the tensor.
        unsafe { (self.api.ggml.backend_dev_supports_op)(self.handle, tensor) }
    }

    /// Opens a stream, which uses `threads` threads if the backend computes on the host.
    pub fn start(&self, threads: usize) -> Result<Stream, OpenError> {
        type SetThreads = unsafe extern "C" fn(Handle, c_int);
        const MOST_THREADS: usize = 512;
        // SAFETY: the device is live, and the extension is `ggml_backend_set_n_threads_t`.
        unsafe {
            let handle = (self.api.ggml.backend_dev_init)(self.handle, ptr::null())
                .ok_or_else(|| OpenError::Init(self.name.clone()))?;
            if let Some(set) = self.extension::<SetThreads>(c"ggml_backend_set_n_threads") {
                set(handle, threads.clamp(1, MOST_THREADS) as c_int);
            }
            Ok(Stream { device: self.clone(), threads, handle: Cell::new(handle) })
        }
    }

    /// An optional function of the backend.
    ///
    /// # Safety
    /// `F` is a pointer to a function with the signature that ggml-backend.h gives for `name`.
    unsafe fn extension<F>(&self, name: &CStr) -> Option<F> {
        // SAFETY: the registry is live, and all function pointers have one size.
        unsafe {
            let found = (self.api.ggml.backend_reg_get_proc_address)(self.registry, name.as_ptr());
            found.map(|function| mem::transmute_copy(&function))
        }
    }
}

/// What ggml calls a backend: a queue on a device.
pub struct Stream {
    device: Device,
    threads: usize,
    handle: Cell<Handle>,
}

impl Stream {
    /// Computes `graph`, and waits for it.
    ///
    /// # Safety
    /// `graph` is live, and all its tensors are placed in live buffers of this stream's device.
    pub unsafe fn compute(&self, graph: Handle) -> Result<GraphTime, RunError> {
        let (Device { api, is_gpu, .. }, handle) = (&self.device, self.handle.get());
        let start = Instant::now();
        // SAFETY: the stream is live, and the caller vouches for the graph.
        let launch = || unsafe { (api.ggml.backend_graph_compute_async)(handle, graph) };
        // The CPU backend's other threads would wait for ever, and it is quick to start anew.
        let status = if *is_gpu { abort::survive(launch) } else { Ok(launch()) };
        let host = is_gpu.then(|| start.elapsed());
        // SAFETY: the stream is live. After an abort, earlier nodes may still be running.
        unsafe { (api.ggml.backend_synchronize)(handle) };
        let device = start.elapsed();
        let status = status.map_err(|message| self.replace_after(message))?;
        api.check("ggml_backend_graph_compute", status).map_err(RunError::Failed)?;
        Ok(GraphTime { device, host })
    }

    /// Discards whatever the abort with `message` left half done in this stream.
    fn replace_after(&self, message: String) -> RunError {
        match self.renew() {
            Ok(()) => RunError::Aborted(message),
            Err(_) => RunError::DeviceLost(message),
        }
    }

    /// Starts this stream anew, without what it kept from earlier graphs.
    pub fn renew(&self) -> Result<(), OpenError> {
        self.handle.swap(&self.device.start(self.threads)?.handle);
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: this is the only owner of the handle.
        unsafe { (self.device.api.ggml.backend_free)(self.handle.get()) }
    }
}

//! Device buffers, and the host arena that holds tensors' descriptions.

#![expect(unsafe_code, reason = "calls ggml's C API")]

use std::{ptr, rc::Rc};

use opconform_backend::Usage;

use super::{Api, Handle, api::InitParams};

/// A kind of memory. Its handle lasts as long as the process.
#[derive(Clone)]
pub struct BufferType {
    /// The alignment of its tensors.
    pub alignment: usize,
    /// The size past which ggml's allocator starts another buffer.
    pub max_size: usize,
    api: Rc<Api>,
    handle: Handle,
}

impl BufferType {
    pub(super) fn new(api: &Rc<Api>, handle: Handle) -> Self {
        // SAFETY: the handle came from a device.
        let (alignment, max_size) = unsafe {
            let ggml = &api.ggml;
            ((ggml.backend_buft_get_alignment)(handle), (ggml.backend_buft_get_max_size)(handle))
        };
        Self { alignment, max_size, api: Rc::clone(api), handle }
    }

    /// The bytes that the backend wants after the end of `tensor`.
    ///
    /// # Safety
    /// `tensor` is a live tensor of this build.
    pub unsafe fn padding(&self, tensor: Handle) -> usize {
        let ggml = &self.api.ggml;
        // SAFETY: the buffer type is live, and the caller vouches for the tensor.
        unsafe {
            let wanted = (ggml.backend_buft_get_alloc_size)(self.handle, tensor);
            wanted.saturating_sub((ggml.nbytes)(tensor))
        }
    }

    /// A buffer of `size` bytes, if there is room.
    pub fn allocate(&self, size: usize, usage: Usage) -> Option<Buffer> {
        let usage = match usage {
            Usage::Weights | Usage::Repacked => 1,
            Usage::Compute => 2,
        };
        let ggml = &self.api.ggml;
        // SAFETY: the buffer type is live, and so is the buffer that it has just made.
        unsafe {
            let handle = (ggml.backend_buft_alloc_buffer)(self.handle, size)?;
            (ggml.backend_buffer_set_usage)(handle, usage);
            let base = (ggml.backend_buffer_get_base)(handle);
            Some(Buffer { size, base, kind: self.clone(), handle })
        }
    }

    /// A buffer for all the tensors of `context`, with `poison` in each byte, if there is room.
    ///
    /// # Safety
    /// The tensors are not used once the buffer is gone, and those that they view are placed.
    pub unsafe fn hold(&self, context: &Context, poison: u8) -> Option<Buffer> {
        let ggml = &self.api.ggml;
        // SAFETY: the buffer type and the context are live, and so is the buffer that ggml makes.
        unsafe {
            let handle = (ggml.backend_alloc_ctx_tensors_from_buft)(context.handle, self.handle)?;
            (ggml.backend_buffer_clear)(handle, poison);
            // It may stand for several buffers, and then has no address.
            let (size, base) = ((ggml.backend_buffer_get_size)(handle), ptr::null_mut());
            Some(Buffer { size, base, kind: self.clone(), handle })
        }
    }
}

impl PartialEq for BufferType {
    fn eq(&self, other: &Self) -> bool {
        self.handle == other.handle
    }
}

/// One allocation of a backend.
pub struct Buffer {
    /// Its size in bytes.
    pub size: usize,
    /// Its address, which the host may follow only if this is host memory.
    pub base: *mut u8,
    /// Its type.
    pub kind: BufferType,
    handle: Handle,
}

impl Buffer {
    /// Puts `tensor` at `offset`.
    ///
    /// # Safety
    /// `tensor` is a live tensor of this build, and is not used once this buffer is reset or gone.
    pub unsafe fn place(&self, tensor: Handle, offset: usize) -> Result<(), String> {
        let api = &self.kind.api;
        let address = self.base.wrapping_add(offset);
        // SAFETY: the caller vouches for the tensor, and ggml checks that it fits.
        let status = unsafe { (api.ggml.backend_tensor_alloc)(self.handle, tensor, address) };
        api.check("ggml_backend_tensor_alloc", status)
    }

    /// Frees what the backend keeps for each tensor that was placed here.
    pub fn reset(&mut self) {
        // SAFETY: the buffer is live.
        unsafe { (self.kind.api.ggml.backend_buffer_reset)(self.handle) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: this is the only owner of the handle.
        unsafe { (self.kind.api.ggml.backend_buffer_free)(self.handle) }
    }
}

/// An arena for tensors and graphs, with no tensor data.
pub struct Context {
    /// The `ggml_context`.
    pub handle: Handle,
    api: Rc<Api>,
}

impl Context {
    /// An arena with room for `tensors` tensors, and for `graphs` graphs of `graph_size` nodes.
    pub fn new(api: &Rc<Api>, tensors: usize, graphs: usize, graph_size: usize) -> Option<Self> {
        // SAFETY: this takes only a size.
        let graph = unsafe { (api.ggml.graph_overhead_custom)(graph_size, false) };
        Self::with_room(api, tensors, graphs * graph)
    }

    /// An arena with room for `nodes` tensors, and for one graph of them with its gradients.
    pub fn for_gradients(api: &Rc<Api>, nodes: usize) -> Option<Self> {
        // SAFETY: this takes only a size.
        Self::with_room(api, nodes, unsafe { (api.ggml.graph_overhead_custom)(nodes, true) })
    }

    fn with_room(api: &Rc<Api>, tensors: usize, bytes: usize) -> Option<Self> {
        let ggml = &api.ggml;
        // SAFETY: these take only sizes, and a null buffer makes ggml allocate one.
        let handle = unsafe {
            let mem_size = tensors * (ggml.tensor_overhead)() + bytes;
            (ggml.init)(InitParams { mem_size, mem_buffer: ptr::null_mut(), no_alloc: true })
        }?;
        Some(Self { handle, api: Rc::clone(api) })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this is the only owner of the handle.
        unsafe { (self.api.ggml.free)(self.handle) }
    }
}

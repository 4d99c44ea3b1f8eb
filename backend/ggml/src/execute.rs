//! Makes a plan's tensors in ggml, and carries out a schedule on them.

#![expect(unsafe_code, reason = "calls ggml's C API")]

mod backward;

use std::{
    cell::RefCell,
    ffi::CString,
    io::{self, Write},
    slice,
    sync::atomic::{AtomicU64, Ordering},
};

use opconform_backend::{DType, GraphTime, HostMemory, RunError, Unsupported, Usage};

pub use self::backward::Backward;
use crate::{
    OpenError,
    ffi::{Buffer, BufferType, Context, Device, Handle, Stream, survive},
    plan::Plan,
    pool::Pool,
    schedule::{Action, Chunk, Memory, Piece, Schedule, Target},
    script::Node,
};

/// What stays open on a device from one case to the next.
pub struct Session {
    /// The device.
    pub device: Device,
    /// Its buffer types that rearrange weights.
    pub repacking: Vec<BufferType>,
    ordinary: BufferType,
    pool: RefCell<Pool>,
    stream: Stream,
}

impl Session {
    /// Starts `device`.
    pub fn new(device: Device, threads: usize) -> Result<Self, OpenError> {
        Ok(Self {
            stream: device.start(threads)?,
            repacking: device.repacking_types(),
            ordinary: device.buffer_type(),
            pool: RefCell::default(),
            device,
        })
    }
}

/// The tensors of one plan, and the buffers that hold them once they are placed.
pub struct Instance<'a> {
    session: &'a Session,
    plan: &'a Plan<'a>,
    /// Which of the session's buffer types holds repacked weights.
    repacking: Option<usize>,
    context: Context,
    tensors: Vec<Handle>,
    /// Each chunk, with its tensor of bytes.
    chunks: Vec<(Usage, Buffer, Handle)>,
}

impl<'a> Instance<'a> {
    /// Runs the plan's script.
    pub fn new(
        session: &'a Session,
        plan: &'a Plan<'a>,
        repacking: Option<usize>,
    ) -> Result<Self, Unsupported> {
        let (api, nodes) = (&session.device.api, plan.script.nodes());
        let context = Context::new(api, nodes + plan.program.buffers.len(), plan.graphs(), nodes)
            .ok_or_else(|| Unsupported("ggml cannot allocate a context".to_owned()))?;
        let tensors = survive(|| plan.script.run(api, &context)).map_err(|message| {
            let rule = message.split_once(": ").map_or(message.as_str(), |(_, rule)| rule);
            Unsupported(format!("cannot be built: {rule}"))
        })??;
        let instance = Self { session, plan, repacking, context, tensors, chunks: Vec::new() };
        instance.check_results()?;
        Ok(instance)
    }

    fn buffer_type(&self, usage: Usage) -> &BufferType {
        let repacking = self.repacking.filter(|_| usage == Usage::Repacked);
        repacking.map_or(&self.session.ordinary, |index| &self.session.repacking[index])
    }

    /// Some builders gave their result another type or shape in other versions. Such a result would
    /// not fit its place, and the kernel would get the blame.
    fn check_results(&self) -> Result<(), Unsupported> {
        let ggml = &self.session.device.api.ggml;
        for output in &self.plan.outputs {
            let (tensor, view) = (self.tensors[output.result.node.0], &output.result.view);
            // SAFETY: the tensor lives in the context.
            let made = unsafe { ((ggml.nelements)(tensor) as usize, (ggml.nbytes)(tensor)) };
            if made != (view.elements(), view.end() - view.offset) {
                return Err(Unsupported(format!("ggml gives {} another type or shape", output.op)));
            }
        }
        Ok(())
    }

    /// Asks the device about every call.
    pub fn check_support(&self) -> Result<(), Unsupported> {
        // SAFETY: the tensors live in the context.
        let claims = |node: Node| unsafe { self.session.device.supports(self.tensors[node.0]) };
        match self.plan.outputs.iter().find(|output| !claims(output.result.node)) {
            Some(output) => Err(Unsupported(format!("supports_op is false for {}", output.op))),
            None => Ok(()),
        }
    }

    /// Allocates the chunks, and gives every tensor its address.
    pub fn place(&mut self, schedule: &Schedule) -> Result<(), RunError> {
        // The CPU backend keeps its work buffer. A kernel for which none is planned would overrun
        // that of an earlier case, pass, and leave a damaged heap for a later one.
        if self.session.device.family == "CPU" {
            self.session.stream.renew().map_err(|error| RunError::DeviceLost(error.to_string()))?;
        }
        for &chunk in &schedule.chunks {
            self.add_chunk(chunk)?;
        }
        self.perform(&schedule.setup, &mut [])?;
        Ok(())
    }

    fn add_chunk(&mut self, Chunk { usage, size }: Chunk) -> Result<(), RunError> {
        let buffer = self.session.pool.borrow_mut().take(self.buffer_type(usage), usage, size)?;
        let new_tensor = self.session.device.api.ggml.new_tensor_1d;
        // SAFETY: the context has room for a tensor for each chunk, and goes before the buffer.
        let bytes = unsafe {
            let bytes = new_tensor(self.context.handle, DType::I8.ggml_id(), size as i64);
            buffer.place(bytes, 0).map_err(RunError::Failed)?;
            bytes
        };
        self.chunks.push((usage, buffer, bytes));
        Ok(())
    }

    /// Carries out `actions`, and returns the time that each graph took.
    pub fn perform(
        &self,
        actions: &[Action],
        slots: &mut [Vec<u8>],
    ) -> Result<Vec<GraphTime>, RunError> {
        let api = &self.session.device.api;
        let mut times = Vec::new();
        for action in actions {
            match *action {
                Action::Place { node, chunk, offset } => {
                    // SAFETY: the tensor lives in the context, which is not used after the buffer.
                    unsafe { self.chunks[chunk].1.place(self.tensors[node.0], offset) }
                        .map_err(RunError::Failed)?;
                }
                Action::InitView(node) => {
                    // SAFETY: the tensor lives in the context, and its owner has been placed.
                    let status = unsafe { (api.ggml.backend_view_init)(self.tensors[node.0]) };
                    api.check("ggml_backend_view_init", status).map_err(RunError::Failed)?;
                }
                Action::Clear { chunk, offset, len } => {
                    let piece = Piece { target: Target::Chunk(chunk), offset, range: 0..len };
                    self.set(&[piece], &vec![0; len]);
                }
                Action::Upload { slot, memory, ref pieces } => {
                    self.upload(pieces, memory, &slots[slot])?;
                }
                Action::ReadBack { slot, ref pieces, .. } if pieces.is_empty() => {
                    slots[slot].clear();
                }
                Action::ReadBack { slot, memory, ref pieces } => {
                    self.read_back(pieces, memory, &mut slots[slot])?;
                }
                Action::Compute(nodes) => times.push(self.compute(nodes)?),
            }
        }
        Ok(times)
    }

    fn compute(&self, nodes: &[Node]) -> Result<GraphTime, RunError> {
        let new_graph = self.session.device.api.ggml.new_graph_custom;
        // SAFETY: the context has room for this graph, and holds the tensors, which are placed.
        unsafe {
            let graph = new_graph(self.context.handle, self.tensors.len(), false);
            self.expand(graph, nodes.iter().copied());
            self.session.stream.compute(graph)
        }
    }

    /// Adds `nodes` to `graph`.
    ///
    /// # Safety
    /// `graph` is live, and has room for all the tensors.
    unsafe fn expand(&self, graph: Handle, nodes: impl Iterator<Item = Node>) {
        // CUDA replays a captured graph when the nodes look the same as last time, and it does not
        // compare their operands' types. A new name makes every graph a new one.
        static GRAPHS: AtomicU64 = AtomicU64::new(0);
        let name = format!("graph_{}", GRAPHS.fetch_add(1, Ordering::Relaxed));
        let name = CString::new(name).unwrap_or_default();
        let ggml = &self.session.device.api.ggml;
        for node in nodes {
            // SAFETY: the tensors live in the context, and the caller vouches for the graph.
            unsafe {
                (ggml.set_name)(self.tensors[node.0], name.as_ptr());
                (ggml.build_forward_expand)(graph, self.tensors[node.0]);
            }
        }
    }

    fn upload(&self, pieces: &[Piece], memory: HostMemory, bytes: &[u8]) -> Result<(), RunError> {
        match memory {
            HostMemory::Heap => self.set(pieces, bytes),
            HostMemory::Pinned => self.with_pinned(bytes.len(), |pinned| {
                pinned.copy_from_slice(bytes);
                self.set(pieces, pinned);
            })?,
            HostMemory::Mapped => {
                let mapped = map_read_only(bytes).map_err(|error| {
                    Unsupported(format!("cannot map a temporary file: {}", error.kind()))
                })?;
                self.set(pieces, &mapped);
            }
        }
        Ok(())
    }

    fn read_back(
        &self,
        pieces: &[Piece],
        to: HostMemory,
        bytes: &mut [u8],
    ) -> Result<(), RunError> {
        if to != HostMemory::Pinned {
            self.get(pieces, bytes);
            return Ok(());
        }
        Ok(self.with_pinned(bytes.len(), |pinned| {
            self.get(pieces, pinned);
            bytes.copy_from_slice(pinned);
        })?)
    }

    fn with_pinned(&self, len: usize, work: impl FnOnce(&mut [u8])) -> Result<(), Unsupported> {
        let buffer =
            self.session.device.pinned_type().and_then(|kind| kind.allocate(len, Usage::Compute));
        let buffer = buffer.ok_or_else(no_pinned_memory)?;
        // SAFETY: a host buffer is `len` bytes of host memory that nothing else refers to.
        work(unsafe {
            buffer.base.write_bytes(0, len);
            slice::from_raw_parts_mut(buffer.base, len)
        });
        Ok(())
    }

    fn set(&self, pieces: &[Piece], bytes: &[u8]) {
        let set = self.session.device.api.ggml.backend_tensor_set;
        for piece in pieces {
            let bytes = &bytes[piece.range.clone()];
            // SAFETY: the tensor is placed, and ggml checks the range against it.
            unsafe { set(self.tensor(piece.target), bytes.as_ptr(), piece.offset, bytes.len()) }
        }
    }

    fn get(&self, pieces: &[Piece], bytes: &mut [u8]) {
        let get = self.session.device.api.ggml.backend_tensor_get;
        for piece in pieces {
            let bytes = &mut bytes[piece.range.clone()];
            // SAFETY: the tensor is placed, and ggml checks the range against it.
            unsafe { get(self.tensor(piece.target), bytes.as_mut_ptr(), piece.offset, bytes.len()) }
        }
    }

    fn tensor(&self, target: Target) -> Handle {
        match target {
            Target::Chunk(chunk) => self.chunks[chunk].2,
            Target::Node(node) => self.tensors[node.0],
        }
    }
}

impl Memory for Instance<'_> {
    fn alignment(&self, usage: Usage) -> usize {
        self.buffer_type(usage).alignment
    }

    fn max_size(&self, usage: Usage) -> usize {
        self.buffer_type(usage).max_size
    }

    fn padding(&self, usage: Usage, node: Node) -> usize {
        // SAFETY: the tensor lives in the context.
        unsafe { self.buffer_type(usage).padding(self.tensors[node.0]) }
    }
}

impl Drop for Instance<'_> {
    fn drop(&mut self) {
        for (usage, buffer, _) in self.chunks.drain(..) {
            self.session.pool.borrow_mut().give_back(usage, buffer);
        }
    }
}

/// The reason to skip a program that copies through pinned memory.
pub fn no_pinned_memory() -> Unsupported {
    Unsupported("the device offers no pinned host memory".to_owned())
}

fn map_read_only(bytes: &[u8]) -> io::Result<memmap2::Mmap> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    // SAFETY: the file has no name, so nothing else can change it.
    unsafe { memmap2::Mmap::map(&file) }
}

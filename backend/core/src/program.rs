//! A case as a backend sees it: buffers, views into them, and steps.

use std::ops::{Index, Range};

use crate::{Params, View};

/// Bytes in the guard band on each side of a buffer's payload.
pub const GUARD: usize = 1024;

/// A position in [`Program::buffers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BufferId(pub usize);

/// A position in [`Program::tensors`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TensorId(pub usize);

/// What a buffer is for. Backends choose paths and layouts by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Usage {
    /// Activations and results.
    #[default]
    Compute,
    /// A model's weights.
    Weights,
    /// Weights in a buffer type that rearranges them on upload. It may be impossible to read back.
    Repacked,
}

/// Device memory. Its image is a guard band, the payload and another guard band.
///
/// A backend aligns the payload as it would any allocation, and puts the bands directly against
/// it, or against the padding that it would ask for in real use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffer {
    /// Bytes in the payload.
    pub size: usize,
    /// What it is for.
    pub usage: Usage,
}

impl Buffer {
    /// The whole image, as the range of a [`Transfer`].
    pub fn image(&self) -> Range<usize> {
        0..self.size + 2 * GUARD
    }
}

/// How a tensor came about, for backends that build a graph. Others need only its view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// An input that is contiguous and fills its buffer: a plain tensor.
    Plain,
    /// An input that is a window on its buffer.
    Window,
    /// The destination of a call. It may lie over an earlier tensor.
    Result,
    /// An earlier, contiguous tensor with another shape.
    Reshape(TensorId),
    /// An earlier tensor whose dim `i` became dim `axes[i]`.
    Permute(TensorId, [usize; 4]),
    /// A window on an earlier tensor.
    View(TensorId),
}

/// A named view into a buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    /// Its name in the case's id.
    pub name: String,
    /// The buffer that holds it.
    pub buffer: BufferId,
    /// Where its elements lie in that buffer's payload.
    pub view: View,
    /// How it came about.
    pub origin: Origin,
}

impl Tensor {
    /// Whether the two lie in one buffer, and their spans meet.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.buffer == other.buffer
            && self.view.offset < other.view.end()
            && other.view.offset < self.view.end()
    }
}

/// One use of an op.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The op's name, such as `MUL_MAT`.
    pub op: &'static str,
    /// One entry for each operand that the op declares; `None` for an optional one left out.
    pub srcs: Vec<Option<TensorId>>,
    /// The destination. In place, its buffer and view equal those of a source.
    pub dst: TensorId,
    /// The parameters.
    pub params: Params,
    /// Whether the result is read back. If not, a backend may fuse it away.
    pub observed: bool,
}

/// The kind of host memory that a transfer uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum HostMemory {
    /// The slot itself.
    #[default]
    Heap,
    /// Host memory from the driver, staged from or to the slot.
    Pinned,
    /// A read-only mapped file that holds the slot's bytes. Uploads only.
    Mapped,
}

/// A copy between a host slot and part of a buffer's image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// The buffer.
    pub buffer: BufferId,
    /// The bytes of its image: either all of them, or a range within the payload.
    pub range: Range<usize>,
    /// The host slot, as long as `range`. No two transfers share one.
    pub slot: usize,
    /// The host memory to go through.
    pub memory: HostMemory,
}

/// One step. Adjacent calls form one graph, to be run with no wait on the host between them.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Host to device. The first upload of each buffer covers its whole image.
    Upload(Transfer),
    /// Run an op.
    Call(Call),
    /// Device to host.
    ReadBack(Transfer),
}

/// A derivative to compute along with the calls, which are then one graph: that of the sum of the
/// elements of `result`, each times an upstream value, with respect to each element of `input`.
///
/// Both tensors are f32. Its two slots follow those of the transfers, and hold packed f32 values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gradient {
    /// The destination of the last call.
    pub result: TensorId,
    /// A plain input.
    pub input: TensorId,
    /// The slot with the upstream values, one for each element of `result`.
    pub upstream: usize,
    /// The slot that takes the derivatives, one for each element of `input`.
    pub derivatives: usize,
}

/// What a backend runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// The device memory.
    pub buffers: Vec<Buffer>,
    /// The views. A tensor comes after any that it derives from.
    pub tensors: Vec<Tensor>,
    /// The steps, in order. A call may recur, with the same tensors.
    pub steps: Vec<Step>,
    /// The derivative that is wanted, if any. A backend that has no backward pass must refuse it.
    pub gradient: Option<Gradient>,
}

impl Program {
    /// The calls, in order.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.steps.iter().filter_map(|step| match step {
            Step::Call(call) => Some(call),
            Step::Upload(_) | Step::ReadBack(_) => None,
        })
    }

    /// The uploads and read-backs, in the order of their slots.
    pub fn transfers(&self) -> impl Iterator<Item = &Transfer> {
        self.steps.iter().filter_map(|step| match step {
            Step::Upload(transfer) | Step::ReadBack(transfer) => Some(transfer),
            Step::Call(_) => None,
        })
    }

    /// The device memory that the program needs, guard bands included.
    pub fn device_bytes(&self) -> usize {
        self.buffers.iter().map(|buffer| buffer.image().len()).sum()
    }
}

impl Index<TensorId> for Program {
    type Output = Tensor;

    fn index(&self, id: TensorId) -> &Tensor {
        &self.tensors[id.0]
    }
}

impl Index<BufferId> for Program {
    type Output = Buffer;

    fn index(&self, id: BufferId) -> &Buffer {
        &self.buffers[id.0]
    }
}

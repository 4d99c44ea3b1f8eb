//! A case: a small program over named tensors, with the fill and seed that decide its data.
//!
//! `Display` gives its id and `FromStr` reads one back. [`Case::lower`] checks it and turns it into
//! the program that a backend runs.

mod gradient;
mod id;
mod layout;
mod liveness;
mod lower;
mod parse;
mod tensors;

use opconform_backend::{DType, HostMemory, Params, Shape, Usage};

pub(crate) use layout::is_injective;
pub use layout::{Layout, MAX_TENSOR_BYTES};
pub(crate) use parse::list;

use crate::{Fill, Op};

/// The name of the result in a case that is one op.
pub const DST: &str = "dst";

/// One test case.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// The op that results are filed under, or the name of a graph such as `RMS_NORM_MUL_ADD`.
    pub label: String,
    /// The tensors that are filled and uploaded first.
    pub inputs: Vec<Input>,
    /// What is then done. At the end every buffer is read back, and every result that no later op
    /// used is compared.
    pub steps: Vec<Statement>,
    /// The kind of data.
    pub fill: Fill,
    /// The seed of the data.
    pub seed: u64,
    /// How many times the steps run. Each pass keeps the weights and gets new activations.
    pub passes: usize,
    /// How many times the whole case runs with the same data, to expose a flaky result.
    pub repeats: usize,
    /// Whether results take the memory of dead tensors, as under ggml's allocator.
    pub reuse_memory: bool,
    /// The input with respect to which the last result is also differentiated.
    pub wrt: Option<String>,
}

impl Case {
    /// A case with no tensors yet, and default settings.
    pub fn new(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            inputs: Vec::new(),
            steps: Vec::new(),
            fill: Fill::Normal,
            seed: 0,
            passes: 1,
            repeats: 1,
            reuse_memory: false,
            wrt: None,
        }
    }

    /// The uses of ops, in order.
    pub fn uses(&self) -> impl Iterator<Item = &OpUse> {
        self.steps.iter().filter_map(|step| match step {
            Statement::Op(used) => Some(used),
            _ => None,
        })
    }
}

/// A tensor that the harness fills. It has a buffer to itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// Its name. In a case that is one op, the operand's name.
    pub name: String,
    /// Its type.
    pub dtype: DType,
    /// Its shape.
    pub ne: Shape,
    /// How it lies in its buffer.
    pub layout: Layout,
    /// What its buffer is for.
    pub usage: Usage,
    /// A closed range to draw its values from uniformly, in place of the case's fill.
    pub values: Option<[f64; 2]>,
}

impl Input {
    /// A plain, contiguous input.
    pub fn new(name: impl Into<String>, dtype: DType, ne: Shape) -> Self {
        let (layout, usage) = (Layout::CONTIGUOUS, Usage::Compute);
        Self { name: name.into(), dtype, ne, layout, usage, values: None }
    }
}

/// One step of a case.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// Runs an op.
    Op(OpUse),
    /// Names another view of an earlier tensor.
    Alias {
        /// The new name.
        name: String,
        /// The earlier tensor.
        of: String,
        /// How it is viewed.
        how: Alias,
    },
    /// Gives an input new data.
    Upload(Part),
    /// Reads a tensor's buffer back now, and checks it.
    Read(Part),
}

/// A use of an op.
#[derive(Clone, Debug, PartialEq)]
pub struct OpUse {
    /// The result's name.
    pub name: String,
    /// The op.
    pub op: &'static Op,
    /// The tensor for each operand that the op declares.
    pub srcs: Vec<Option<String>>,
    /// Every parameter.
    pub params: Params,
    /// Where the result goes.
    pub dst: Destination,
}

/// Where a result goes.
#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    /// Into a buffer of its own.
    Fresh {
        /// Its type, for an op that takes one.
        dtype: Option<DType>,
        /// Its shape, for an op that takes one.
        ne: Option<Shape>,
        /// How it lies in the buffer.
        layout: Layout,
    },
    /// Over the named tensor.
    Over(String),
}

impl Default for Destination {
    fn default() -> Self {
        Self::Fresh { dtype: None, ne: None, layout: Layout::CONTIGUOUS }
    }
}

/// Another view of a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alias {
    /// The same contiguous elements in another shape.
    Reshape(Shape),
    /// Dim `i` becomes dim `axes[i]`.
    Permute([usize; 4]),
    /// A window with the same stride in dim 0.
    View {
        /// Its shape.
        ne: Shape,
        /// The strides of dims 1 to 3, in blocks. If not given, those of the tensor.
        strides: Option<[usize; 3]>,
        /// Blocks from the tensor's first element to the window's.
        offset: usize,
    },
}

/// What a transfer moves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// The tensor whose buffer it is.
    pub tensor: String,
    /// The offset and size of a range of bytes. If not given, the whole buffer.
    pub bytes: Option<[usize; 2]>,
    /// The host memory that it goes through.
    pub memory: HostMemory,
}

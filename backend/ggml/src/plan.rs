//! Lowers a program to ggml's tensors and graphs, as a model would build them.
//!
//! Plain inputs and results become tensors that own their memory, and derived tensors become view
//! nodes, because backends choose their fast paths and fusions by that.

use opconform_backend::{
    BufferId, Call, Origin, Program, Step, TensorId, Transfer, Unsupported, View,
};

use crate::{
    ffi::Api,
    ops::{self, Operands, Yields},
    script::{Invocation, Node, Script},
    window::{Window, dense_bytes},
};

/// An alignment that satisfies every known backend.
pub const ALIGNMENT: usize = 256;

/// A node, as ggml sees it.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// The node.
    pub node: Node,
    /// Its layout. The stride of a dim of size 1 may differ from the program's.
    pub view: View,
    /// Where, in the payload, the tensor that owns its memory ends.
    owner_end: usize,
}

/// A node that owns its memory.
pub struct Owner {
    /// The node.
    pub node: Node,
    /// The buffer that it lies in.
    pub buffer: BufferId,
    /// Where it lies. The owner behind a window may reach past the payload.
    pub view: View,
}

/// A call, and the node that computes it.
pub struct Output {
    /// The op.
    pub op: &'static str,
    /// The node.
    pub result: Operand,
}

/// A step of the program, with adjacent calls joined.
pub enum Stage<'p> {
    /// Host to device.
    Upload(&'p Transfer),
    /// One graph, which computes these nodes in this order.
    Compute(Vec<Node>),
    /// Device to host.
    ReadBack(&'p Transfer),
}

/// A program in ggml's terms, before any tensor has an address.
pub struct Plan<'p> {
    /// The program.
    pub program: &'p Program,
    /// The calls that make the nodes.
    pub script: Script,
    /// The nodes that own memory.
    pub owners: Vec<Owner>,
    /// All the others.
    pub views: Vec<Node>,
    /// The node of each call.
    pub outputs: Vec<Output>,
    /// The steps.
    pub stages: Vec<Stage<'p>>,
    /// For each buffer, the plain input that fills it, if any.
    pub plain: Vec<Option<Operand>>,
    /// For each tensor, its node in the graph being built, and the node that it was derived from.
    current: Vec<Option<(Operand, Option<Node>)>>,
}

impl<'p> Plan<'p> {
    /// Lowers `program` for the build `api`.
    pub fn new(api: &Api, program: &'p Program) -> Result<Self, Unsupported> {
        let mut dtypes = program.tensors.iter().map(|tensor| tensor.view.dtype);
        if let Some(dtype) = dtypes.find(|&dtype| !api.has_type(dtype)) {
            return Err(Unsupported(format!("this build of ggml has no type {dtype}")));
        }
        let mut plan = Self {
            program,
            script: Script::default(),
            owners: Vec::new(),
            views: Vec::new(),
            outputs: Vec::new(),
            stages: Vec::new(),
            plain: vec![None; program.buffers.len()],
            current: vec![None; program.tensors.len()],
        };
        for step in &program.steps {
            match step {
                Step::Upload(transfer) => plan.stages.push(Stage::Upload(transfer)),
                Step::ReadBack(transfer) => plan.stages.push(Stage::ReadBack(transfer)),
                Step::Call(call) => plan.add_call(api, call)?,
            }
        }
        Ok(plan)
    }

    /// The number of graphs.
    pub fn graphs(&self) -> usize {
        self.stages.iter().filter(|stage| matches!(stage, Stage::Compute(_))).count()
    }

    fn add_call(&mut self, api: &Api, call: &Call) -> Result<(), Unsupported> {
        if !matches!(self.stages.last(), Some(Stage::Compute(_))) {
            // A new graph must not reach the nodes of an earlier one, or it would compute them
            // again. It meets their results as inputs.
            self.current.fill(None);
            self.stages.push(Stage::Compute(Vec::new()));
        }
        let result = self.lower(api, call)?;
        if call.observed {
            self.script.set(result.node, Invocation::new("ggml_set_output", ()));
        }
        self.current[call.dst.0] = Some((result, None));
        self.outputs.push(Output { op: call.op, result });
        if let Some(Stage::Compute(nodes)) = self.stages.last_mut() {
            nodes.push(result.node);
        }
        Ok(())
    }

    fn lower(&mut self, api: &Api, call: &Call) -> Result<Operand, Unsupported> {
        let mapping = ops::find(call.op)?;
        let srcs = call.srcs.iter().map(|src| src.map(|id| self.operand(id)).transpose());
        let srcs = srcs.collect::<Result<Vec<_>, _>>()?;
        let dst = &self.program[call.dst];
        let given = mapping.takes_dst.then(|| self.input(dst.buffer, &dst.view)).transpose()?;
        let operands = Operands { api, program: self.program, call, srcs: &srcs, given };
        let recipe = (mapping.recipe)(&operands).resolve(&operands)?;

        if let Some(parameter) = recipe.trained {
            self.script.set(parameter, Invocation::new("ggml_set_param", ()));
        }
        let result = match recipe.yields {
            Yields::Permuted => {
                Operand { view: dst.view, ..self.add_owner(recipe.builder, dst.buffer, &dst.view) }
            }
            Yields::Fresh
                if dst.view.is_contiguous() && dst.view.offset.is_multiple_of(ALIGNMENT) =>
            {
                self.add_owner(recipe.builder, dst.buffer, &dst.view)
            }
            Yields::Fresh => {
                return Err(Unsupported("ggml gives this op a packed, aligned result".to_owned()));
            }
            Yields::ViewOf(target) => self.add_view(recipe.builder, target, target.view),
        };
        for setter in recipe.setters {
            self.script.set(result.node, setter);
        }
        Ok(result)
    }

    /// The node of `id` in the graph being built.
    fn operand(&mut self, id: TensorId) -> Result<Operand, Unsupported> {
        let tensor = &self.program[id];
        let parent = match tensor.origin {
            Origin::Reshape(of) | Origin::Permute(of, _) | Origin::View(of) => {
                Some(self.operand(of)?)
            }
            Origin::Plain | Origin::Window | Origin::Result => None,
        };
        // A call that recurs has a new node, and what derives from it has to follow.
        let parent_node = parent.map(|parent| parent.node);
        if let Some((operand, _)) = self.current[id.0].filter(|(_, from)| *from == parent_node) {
            return Ok(operand);
        }
        let operand = match (tensor.origin, parent) {
            (Origin::Reshape(_), Some(parent)) => self.reshape(parent, &tensor.view),
            (Origin::Permute(_, axes), Some(parent)) => self.permute(parent, axes),
            (_, Some(parent)) => self.view(parent, &tensor.view)?,
            (Origin::Window, None) => self.window(tensor.buffer, &tensor.view)?,
            (_, None) => self.input(tensor.buffer, &tensor.view)?,
        };
        self.current[id.0] = Some((operand, parent_node));
        Ok(operand)
    }

    /// A node for bytes that are already there: a plain tensor if they fill their buffer.
    fn input(&mut self, buffer: BufferId, view: &View) -> Result<Operand, Unsupported> {
        if !view.is_contiguous() || dense_bytes(view) != self.program[buffer].size {
            return self.window(buffer, view);
        }
        // Every graph gets the same node, on which a backend may note how it rearranged the data.
        let is_same = |plain: &Operand| (plain.view.dtype, plain.view.ne) == (view.dtype, view.ne);
        if let Some(plain) = self.plain[buffer.0].filter(is_same) {
            return Ok(plain);
        }
        let plain = self.new_tensor(buffer, view);
        self.plain[buffer.0].get_or_insert(plain);
        Ok(plain)
    }

    /// A view on a tensor that covers the whole payload.
    fn window(&mut self, buffer: BufferId, view: &View) -> Result<Operand, Unsupported> {
        // Backends pad a quantised tensor by the length of its rows, so the owner has the view's.
        let bytes = self.program[buffer].size.max(view.offset + dense_bytes(view));
        let ne = match view.dtype.is_quantized() {
            true => [view.ne[0], bytes.div_ceil(view.dtype.bytes(view.ne[0])), 1, 1],
            false => [bytes.div_ceil(view.dtype.block_bytes()), 1, 1, 1],
        };
        let owner = self.new_tensor(buffer, &View::contiguous(view.dtype, ne));
        self.view(owner, view)
    }

    fn new_tensor(&mut self, buffer: BufferId, view: &View) -> Operand {
        let [ne0, ne1, ne2, ne3] = view.ne.map(|size| size as i64);
        let builder = Invocation::new("ggml_new_tensor_4d", (view.dtype, ne0, ne1, ne2, ne3));
        self.add_owner(builder, buffer, view)
    }

    fn view(&mut self, parent: Operand, wanted: &View) -> Result<Operand, Unsupported> {
        let offset = wanted.offset.checked_sub(parent.view.offset).filter(|_| {
            wanted.dtype == parent.view.dtype
                && wanted.offset + dense_bytes(wanted) <= parent.owner_end
        });
        let offset = offset.ok_or_else(|| {
            Unsupported("a ggml view has its source's type, and would fit in it if packed".into())
        })?;
        let window = Window::new(wanted)?;
        let [ne0, ne1, ne2, ne3] = window.view.ne.map(|size| size as i64);
        let [_, nb1, nb2, nb3] = window.view.nb;
        let arguments = (parent.node, ne0, ne1, ne2, ne3, nb1, nb2, nb3, offset);
        let view = self.add_view(Invocation::new("ggml_view_4d", arguments), parent, window.view);
        Ok(window.axes().map_or(view, |axes| self.permute(view, axes)))
    }

    fn reshape(&mut self, parent: Operand, wanted: &View) -> Operand {
        let [ne0, ne1, ne2, ne3] = wanted.ne.map(|size| size as i64);
        let builder = Invocation::new("ggml_reshape_4d", (parent.node, ne0, ne1, ne2, ne3));
        self.add_view(builder, parent, wanted.packed())
    }

    fn permute(&mut self, parent: Operand, axes: [usize; 4]) -> Operand {
        let [to0, to1, to2, to3] = axes.map(|axis| axis as i32);
        let builder = Invocation::new("ggml_permute", (parent.node, to0, to1, to2, to3));
        self.add_view(builder, parent, parent.view.permuted(axes))
    }

    fn add_owner(&mut self, builder: Invocation, buffer: BufferId, view: &View) -> Operand {
        let (node, view) = (self.script.build(builder), view.packed());
        self.owners.push(Owner { node, buffer, view });
        Operand { node, view, owner_end: view.end() }
    }

    fn add_view(&mut self, builder: Invocation, parent: Operand, view: View) -> Operand {
        let node = self.script.build(builder);
        self.views.push(node);
        Operand { node, view, owner_end: parent.owner_end }
    }
}

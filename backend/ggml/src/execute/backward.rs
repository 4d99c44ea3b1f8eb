//! Has ggml differentiate a plan's graph, and computes the result.

use std::ptr;

use opconform_backend::{DType, Gradient, RunError, Unsupported};

use super::Instance;
use crate::{
    ffi::{Context, Handle, text},
    schedule::Action,
};

/// More than the nodes that ggml's longest backward rule makes for one forward node.
const NODES_PER_NODE: usize = 16;
/// The upstream values, their product with the result, the loss, and the packed derivatives.
const OWN_NODES: usize = 4;
/// Repeated, a NaN. No backward kernel may count on what its destination held.
const POISON: u8 = 0xff;

/// The calls of an instance, a loss that is made from them, and ggml's backward pass, as one graph.
pub struct Backward<'a> {
    instance: &'a Instance<'a>,
    wanted: Gradient,
    context: Context,
    graph: Handle,
    upstream: Handle,
    derivatives: Handle,
}

fn unsupported(rule: &str) -> Unsupported {
    Unsupported(rule.to_owned())
}

impl<'a> Backward<'a> {
    /// Builds the graph. For an op that it cannot differentiate, ggml ends the process.
    pub fn new(instance: &'a Instance<'a>, wanted: Gradient) -> Result<Self, Unsupported> {
        let (plan, api) = (instance.plan, &instance.session.device.api);
        let (ggml, input) = (&api.ggml, &plan.program[wanted.input]);
        let (parameter, output) = (plan.plain[input.buffer.0].zip(plan.outputs.last()))
            .ok_or_else(|| unsupported("ggml does not get this input as a plain tensor"))?;
        let [parameter, result] = [parameter, output.result].map(|it| instance.tensors[it.node.0]);
        let ne = plan.program[wanted.result].view.ne.map(|size| size as i64);
        let nodes = NODES_PER_NODE * (instance.tensors.len() + OWN_NODES);
        let context = Context::for_gradients(api, nodes)
            .ok_or_else(|| unsupported("ggml cannot allocate a context"))?;
        let arena = context.handle;

        // SAFETY: the context has room for the graph and for all that is added to it, and the
        // instance's tensors outlive it. ggml checks the shapes.
        let (graph, upstream, derivatives) = unsafe {
            (ggml.set_param)(parameter);
            let upstream = (ggml.new_tensor)(arena, DType::F32.ggml_id(), 4, ne.as_ptr());
            let loss = (ggml.sum)(arena, (ggml.mul)(arena, result, upstream));
            (ggml.set_loss)(loss);
            let graph = (ggml.new_graph_custom)(arena, nodes, true);
            instance.expand(graph, plan.outputs.iter().map(|output| output.result.node));
            (ggml.build_forward_expand)(graph, loss);
            (ggml.build_backward_expand)(arena, graph, ptr::null_mut());
            let gradient = (ggml.graph_get_grad)(graph, parameter)
                .ok_or_else(|| unsupported("ggml makes no gradient for this input"))?;
            let derivatives = (ggml.cont)(arena, gradient);
            if (ggml.nbytes)(derivatives) != DType::F32.bytes(input.view.elements()) {
                return Err(unsupported("ggml's gradient is not f32"));
            }
            (ggml.build_forward_expand)(graph, derivatives);
            (graph, upstream, derivatives)
        };
        Ok(Self { instance, wanted, context, graph, upstream, derivatives })
    }

    /// Asks the device about every node.
    pub fn check_support(&self) -> Result<(), Unsupported> {
        let device = &self.instance.session.device;
        let ggml = &device.api.ggml;
        // SAFETY: the graph and its nodes are live, and an op's name is static.
        let refused = unsafe {
            (0..(ggml.graph_n_nodes)(self.graph))
                .map(|index| (ggml.graph_node)(self.graph, index))
                .find(|&node| !device.supports(node))
                .map(|node| text((ggml.op_desc)(node)))
        };
        refused.map_or(Ok(()), |op| {
            Err(Unsupported(format!("supports_op is false for {op} in the backward graph")))
        })
    }

    /// Carries out `actions` on the instance, which is placed, with this graph for its own.
    pub fn perform(self, actions: &[Action], slots: &mut [Vec<u8>]) -> Result<(), RunError> {
        for action in actions {
            match action {
                Action::Compute(_) => self.compute(slots)?,
                _ => drop(self.instance.perform(std::slice::from_ref(action), slots)?),
            }
        }
        Ok(())
    }

    fn compute(&self, slots: &mut [Vec<u8>]) -> Result<(), RunError> {
        let session = self.instance.session;
        let ggml = &session.device.api.ggml;
        // SAFETY: the instance is placed, and a program with a gradient has one graph, so nothing
        // uses the context's tensors after their buffer. ggml checks each copy against its tensor.
        unsafe {
            let _buffer = (session.ordinary.hold(&self.context, POISON))
                .ok_or_else(|| unsupported("the device cannot allocate this much memory"))?;
            let values = &slots[self.wanted.upstream];
            (ggml.backend_tensor_set)(self.upstream, values.as_ptr(), 0, values.len());
            (ggml.graph_reset)(self.graph);
            session.stream.compute(self.graph)?;
            let values = &mut slots[self.wanted.derivatives];
            (ggml.backend_tensor_get)(self.derivatives, values.as_mut_ptr(), 0, values.len());
        }
        Ok(())
    }
}

//! Orders blocks for lock-step execution.
//!
//! The machine always runs the earliest block at which any work-item waits. In this order each
//! loop is contiguous and ends in its only back edge, so work-items meet again as soon as they can.

use crate::error::Result;
use crate::ir::cfg::loop_nests;
use crate::ir::{BlockId, Edge, Exit, Function};

/// Returns the headers of each block's loops, outermost first.
pub(super) fn lay_out(function: &mut Function) -> Result<Vec<Vec<BlockId>>> {
    merge_back_edges(function);
    function.sort_blocks();
    let nests = loop_nests(&function.incoming())?;
    let mut order: Vec<BlockId> = (0..function.blocks.len()).collect();
    order.sort_by(|a, b| nests[*a].iter().chain([a]).cmp(nests[*b].iter().chain([b])));
    function.reorder(&order);
    loop_nests(&function.incoming())
}

fn merge_back_edges(function: &mut Function) {
    for (header, mut edges) in function.incoming().into_iter().enumerate() {
        edges.retain(|&(source, _)| source >= header);
        if edges.len() < 2 {
            continue;
        }
        let Function { blocks, values, .. } = function;
        let params: Vec<_> =
            blocks[header].params.iter().map(|&param| values.fresh(values.width(param))).collect();
        let latch = function.add_block(params.clone());
        function[latch].exit = Exit::Jump(Edge { target: header, args: params });
        function[latch].exit_line = function[header].exit_line;
        for (source, edge) in edges {
            function[source].exit.edges_mut()[edge].target = latch;
        }
    }
}

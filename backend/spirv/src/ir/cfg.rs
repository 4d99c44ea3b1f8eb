//! The shape of a function's control flow: order, predecessors, dominators and loops.

use super::{BlockId, Function};
use crate::error::{ModuleError, Result};

const MAX_LOOP_DEPTH: usize = 64;

/// An edge, as its source and its position among that block's edges.
pub(crate) type Incoming = (BlockId, usize);

impl Function {
    /// Drops unreachable blocks, and renumbers the rest so that only back edges lead backwards.
    pub(crate) fn sort_blocks(&mut self) {
        let mut seen = vec![false; self.blocks.len()];
        let mut post_order = Vec::new();
        let mut stack = vec![(0, 0)];
        while let Some((block, visited)) = stack.pop() {
            // Last edge first, which keeps the source's order.
            match self[block].exit.edges().iter().rev().nth(visited) {
                Some(edge) => {
                    stack.push((block, visited + 1));
                    if !std::mem::replace(&mut seen[edge.target], true) {
                        stack.push((edge.target, 0));
                    }
                }
                None => post_order.push(block),
            }
        }
        post_order.reverse();
        self.reorder(&post_order);
    }

    /// Keeps just these blocks, in this order.
    pub(crate) fn reorder(&mut self, order: &[BlockId]) {
        let mut position = vec![0; self.blocks.len()];
        order.iter().enumerate().for_each(|(new, &old)| position[old] = new);
        self.blocks = order.iter().map(|&old| std::mem::take(&mut self.blocks[old])).collect();
        for edge in self.blocks.iter_mut().flat_map(|block| block.exit.edges_mut()) {
            edge.target = position[edge.target];
        }
    }

    /// The edges into each block, in the order of their sources.
    pub(crate) fn incoming(&self) -> Vec<Vec<Incoming>> {
        let mut incoming = vec![Vec::new(); self.blocks.len()];
        for (source, block) in self.blocks.iter().enumerate() {
            for (position, edge) in block.exit.edges().iter().enumerate() {
                incoming[edge.target].push((source, position));
            }
        }
        incoming
    }
}

/// Each block's immediate dominator. One pass finds them, since the flow must be reducible.
pub(crate) struct Dominators(Vec<BlockId>);

impl Dominators {
    /// `incoming` is that of a function with sorted blocks.
    pub(crate) fn new(incoming: &[Vec<Incoming>]) -> Result<Self> {
        let mut tree = Self(vec![0; incoming.len()]);
        for (block, edges) in incoming.iter().enumerate() {
            let forward = edges.iter().map(|&(source, _)| source).filter(|&source| source < block);
            tree.0[block] = forward.reduce(|a, b| tree.common(a, b)).unwrap_or(0);
        }
        for (block, edges) in incoming.iter().enumerate() {
            if edges.iter().any(|&(source, _)| source >= block && !tree.dominates(block, source)) {
                return Err(ModuleError::unsupported(
                    "irreducible control flow (a jump into a loop)",
                ));
            }
        }
        Ok(tree)
    }

    fn common(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            (a, b) = (self.0[a.max(b)], a.min(b));
        }
        a
    }

    pub(crate) fn dominates(&self, above: BlockId, mut below: BlockId) -> bool {
        while below > above {
            below = self.0[below];
        }
        below == above
    }
}

/// For each block of a sorted, reducible function, the headers of its loops, outermost first.
pub(crate) fn loop_nests(incoming: &[Vec<Incoming>]) -> Result<Vec<Vec<BlockId>>> {
    let mut nests = vec![Vec::new(); incoming.len()];
    for (header, edges) in incoming.iter().enumerate() {
        let mut stack: Vec<_> =
            edges.iter().map(|edge| edge.0).filter(|&source| source >= header).collect();
        if !stack.is_empty() {
            nests[header].push(header);
            ModuleError::check_limit(nests[header].len(), MAX_LOOP_DEPTH, "nested loops")?;
        }
        while let Some(block) = stack.pop() {
            if nests[block].last() != Some(&header) {
                nests[block].push(header);
                stack.extend(incoming[block].iter().map(|edge| edge.0));
            }
        }
    }
    Ok(nests)
}

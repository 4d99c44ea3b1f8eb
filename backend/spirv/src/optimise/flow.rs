//! Removes control flow that does nothing: trivial parameters, empty blocks and needless jumps.

use super::{resolve_uses, retain_params};
use crate::ir::{Exit, Function, Source};

const MAX_SWEEPS: usize = 64;

/// Replaces each parameter that can only be one value.
pub(super) fn remove_trivial_params(function: &mut Function) {
    let incoming = function.incoming();
    let Function { blocks, values, .. } = function;
    for _ in 0..MAX_SWEEPS {
        let mut changed = false;
        for (block, edges) in blocks.iter().zip(&incoming) {
            for (position, &param) in block.params.iter().enumerate() {
                if values.source(param) != Source::Computed {
                    continue;
                }
                let mut others = (edges.iter())
                    .map(|&(source, edge)| {
                        values.resolve(blocks[source].exit.edges()[edge].args[position])
                    })
                    .filter(|&arg| arg != param);
                let first = others.next();
                if let Some(only) = first.filter(|&first| others.all(|arg| arg == first)) {
                    values.replace(param, only);
                    changed = true;
                }
            }
        }
        if !changed {
            break;
        }
    }
    retain_params(function, |function, param| function.values.source(param) == Source::Computed);
}

/// Skips empty blocks, and joins each block to a successor that has no other way in.
pub(super) fn shorten_paths(function: &mut Function) {
    // Skipping a loop's header could merge it with an inner loop, and split work-items that
    // should meet at the inner one's end.
    let is_header: Vec<bool> = (function.incoming().iter().enumerate())
        .map(|(block, edges)| edges.iter().any(|&(source, _)| source >= block))
        .collect();
    for block in (0..function.blocks.len()).rev() {
        for position in 0..function[block].exit.edges().len() {
            let target = function[block].exit.edges()[position].target;
            let next = &function[target];
            if let (Exit::Jump(onward), [], []) = (&next.exit, &*next.params, &*next.insts)
                && !is_header[target]
            {
                function[block].exit.edges_mut()[position] = onward.clone();
            }
        }
    }
    function.sort_blocks();
    let incoming = function.incoming();
    for block in 0..function.blocks.len() {
        while let Exit::Jump(edge) = &function[block].exit
            && incoming[edge.target].len() == 1
        {
            let edge = edge.clone();
            let next = std::mem::take(&mut function[edge.target]);
            for (param, arg) in next.params.into_iter().zip(edge.args) {
                function.values.replace(param, arg);
            }
            let joined = &mut function[block];
            joined.insts.extend(next.insts);
            (joined.exit, joined.exit_line) = (next.exit, next.exit_line);
        }
    }
    function.sort_blocks();
    resolve_uses(function);
}

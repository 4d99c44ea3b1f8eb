//! Passes that make a function cheap to interpret. None removes or moves an access to memory that
//! could fail a check.

mod dead;
mod flow;
mod promote;
mod simplify;

use crate::error::Result;
use crate::ir::{Function, Value};

/// Each round can free the variables that the last one's variables pointed to.
const MAX_ROUNDS: usize = 8;
/// Folding a branch can make more constants, and so more branches to fold.
const MAX_FOLDS: usize = 8;

pub(crate) fn optimise(function: &mut Function) -> Result<()> {
    tidy(function)?;
    for _ in 0..MAX_ROUNDS {
        if !promote::promote_variables(function)? {
            break;
        }
        tidy(function)?;
    }
    Ok(())
}

fn tidy(function: &mut Function) -> Result<()> {
    function.sort_blocks();
    for _ in 0..MAX_FOLDS {
        flow::remove_trivial_params(function);
        let folded_a_branch = simplify::simplify(function)?;
        function.sort_blocks();
        if !folded_a_branch {
            break;
        }
    }
    dead::remove_dead_values(function);
    flow::shorten_paths(function);
    Ok(())
}

/// Brings every operand up to date with the replacements made so far.
fn resolve_uses(function: &mut Function) {
    for block in &mut function.blocks {
        block.for_each_use(|value| *value = function.values.resolve(*value));
    }
}

/// Keeps the parameters that `keep` accepts, with their arguments.
fn retain_params(function: &mut Function, keep: impl Fn(&Function, Value) -> bool) {
    let kept: Vec<Vec<bool>> = (function.blocks.iter())
        .map(|block| block.params.iter().map(|&param| keep(function, param)).collect())
        .collect();
    let filter = |values: &mut Vec<_>, block: usize| {
        let mut flags = kept[block].iter();
        values.retain(|_| flags.next() == Some(&true));
    };
    for (id, block) in function.blocks.iter_mut().enumerate() {
        filter(&mut block.params, id);
        block.exit.edges_mut().iter_mut().for_each(|edge| filter(&mut edge.args, edge.target));
    }
}

//! Removes pure instructions and block parameters whose values nothing needs.

use super::retain_params;
use crate::ir::{Effect, Function, Inst, Kind, Values};

pub(super) fn remove_dead_values(function: &mut Function) {
    let mut operands = function.operands();
    let mut needed = Values::new();
    for block in &function.blocks {
        needed.extend(
            block.insts.iter().filter(|inst| !is_pure(inst)).flat_map(|inst| inst.args.clone()),
        );
        needed.extend(block.exit.condition());
    }
    let mut live = vec![false; function.values.len()];
    while let Some(value) = needed.pop() {
        live[value.index()] = true;
        needed.append(&mut operands[value.index()].1);
    }
    for block in &mut function.blocks {
        block.insts.retain(|inst| {
            !is_pure(inst) || inst.results.iter().any(|result| live[result.index()])
        });
    }
    retain_params(function, |_, param| live[param.index()]);
}

fn is_pure(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Op(_) | Kind::Effect(Effect::Call(_)))
}

//! One step of an optimiser, which updates the weights `a` in place.

use super::prelude::*;

pub const OPS: &[Op] = &[
    Op {
        in_place: InPlace::Always(&[0]),
        fill: |request| if request.operand == 2 { settings() } else { request.usual() },
        ..Op::new("OPT_STEP_SGD", &["a", "grad", "settings"], |call| result(call, 2), sgd)
    },
    Op {
        in_place: InPlace::Always(&[0, 2, 3]),
        fill: |request| match request.operand {
            3 => request.usual().map(f64::abs),
            4 => settings(),
            _ => request.usual(),
        },
        ..Op::new(
            "OPT_STEP_ADAMW",
            &["a", "grad", "m", "v", "settings"],
            |call| result(call, 7),
            adamw,
        )
    },
];

/// All different and all large enough to matter, so that no two can be confused.
fn settings() -> Recipe {
    Recipe::uniform(0.1, 0.9)
}

fn result(call: &Signature, settings: usize) -> Inferred {
    let (dtype, ne) = call.like_first()?;
    let mut shapes = vec![ne; call.srcs.0.len() - 1];
    shapes.push([settings, 1, 1, 1]);
    call.require_shapes(&shapes).map(|()| (dtype, ne))
}

fn sgd(call: &Inputs, out: &Output) {
    let [weights, grad, settings] = call.srcs.first().map(|operand| operand.all());
    let [rate, decay] = std::array::from_fn(|at| settings.items[at]);
    out.elements(|index| weights[index] * (1.0 - rate * decay) - rate * grad[index]);
}

/// The last two settings are the corrections of the two moments' bias.
fn adamw(call: &Inputs, out: &Output) {
    let [weights, grad, m, v, settings] = call.srcs.first().map(|operand| operand.all());
    let [rate, beta1, beta2, eps, decay, unbias1, unbias2] =
        std::array::from_fn(|at| settings.items[at]);
    out.elements(|index| {
        let m = m[index] * beta1 + grad[index] * (1.0 - beta1);
        let v = v[index] * beta2 + grad[index] * grad[index] * (1.0 - beta2);
        let step = rate * (m * unbias1) / (call.maths().sqrt(v * unbias2) + eps);
        [weights[index] * (1.0 - rate * decay) - step, m, v][call.updated]
    });
}

//! Softmax over each row, with a scale, a mask and attention sinks.

use super::{mask, prelude::*};

pub const OPS: &[Op] = &[Op {
    name: "SOFT_MAX",
    operands: &["a", "mask?", "sinks?"],
    params: &[Param::float("scale", 1.0), Param::float("max_bias", 0.0)],
    in_place: InPlace::Allowed(&[0]),
    result,
    fill,
    reference,
    work: Work::streaming,
    footprint: Footprint::Rows,
}];

fn result(call: &Signature) -> Inferred {
    let (dtype, ne) = call.like_first()?;
    mask::check(call, [1, 2], ne)?;
    Ok((dtype, ne))
}

fn fill(request: &FillRequest) -> Recipe {
    match (request.operand, request.fill) {
        (1, _) => mask::fill(request, request.srcs.optional(2).is_some()),
        // A few equal logits far above the rest share the whole weight, so that losing one shows
        // however long the row is.
        (0, Fill::Exact) => request.usual().then(|rng, row, values| {
            values[draw::moving_position(rng, row.number, values.len())] = 24.0;
            values[draw::below(rng, values.len())] = 24.0;
        }),
        // Far past the overflow of exp, yet with a logit's own rounding well under 1.
        (_, Fill::Extreme) => Recipe::wide(request.view.dtype, 11),
        (_, Fill::Normal) => Recipe::normal(0.0, 2.0),
        _ => request.usual(),
    }
}

fn reference(call: &Inputs, out: &Output) {
    let ([a], scale, maths) = (call.srcs.first(), call.scalar("scale"), call.maths());
    let sinks = call.srcs.optional(2).map(|sinks| sinks.row([0; 4]));
    let slopes = mask::slopes(call, a.ne[2]);
    out.rows(|index @ [_, _, head, _]| {
        let mut logits = a.row(index);
        simd::update(&mut logits, |logit| logit * scale);
        if let Some(mask) = call.srcs.optional(1) {
            mask::apply(&mut logits, &mask, index, slopes[head]);
        }
        maths.softmax(&mut logits, sinks.as_ref().map(|sinks| sinks[head]));
        logits
    });
}

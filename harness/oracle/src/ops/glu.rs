//! Gated linear units: an activation of the gate, times the other input. With one operand, the two
//! are the halves of each row.

use super::{
    pointwise::{Pointwise, gelu, gelu_erf, gelu_quick, relu},
    prelude::*,
};

const SWAPPED: Param = Param::flag("swapped", false);
const LIMIT: Param = Param::float("limit", 7.0);

pub const OPS: &[Op] = &[
    glu("SWIGLU", |call, out| gated(call, out, Maths::silu)),
    glu("REGLU", |call, out| gated(call, out, |_, gate| relu(gate))),
    glu("GEGLU", |call, out| gated(call, out, gelu)),
    glu("GEGLU_ERF", |call, out| gated(call, out, gelu_erf)),
    glu("GEGLU_QUICK", |call, out| gated(call, out, gelu_quick)),
    Op { params: &[SWAPPED, Param::float("alpha", 1.702), LIMIT], ..glu("SWIGLU_OAI", swiglu_oai) },
    Op { params: &[SWAPPED, LIMIT], ..glu("SWIGLU_CLAMP", swiglu_clamp) },
];

const fn glu(name: &'static str, reference: fn(&Inputs, &Output)) -> Op {
    Op {
        name,
        operands: &["a", "b?"],
        params: &[SWAPPED],
        in_place: InPlace::Never,
        result,
        fill,
        reference,
        work: Work::streaming,
        footprint: Footprint::Runs,
    }
}

fn result(call: &Signature) -> Inferred {
    let (dtype, ne) = call.like_first()?;
    if let Some(b) = call.srcs.optional(1) {
        require!((b.dtype, b.ne) == (dtype, ne), "`a` and `b` must agree in type and shape");
        require!(!call.params.flag("swapped"), "`swapped` is for a single operand");
        return Ok((dtype, ne));
    }
    require!(ne[0].is_multiple_of(2), "a single operand needs rows of even length");
    Ok((dtype, at_column(ne, ne[0] / 2)))
}

fn fill(request: &FillRequest) -> Recipe {
    match request.fill {
        // Wide enough to pass the limits on both sides.
        Fill::Normal => Recipe::normal(0.0, 4.0),
        _ => request.usual(),
    }
}

fn gated(call: &Inputs, out: &Output, activation: impl Fn(Maths, Approx) -> Approx + Sync + Send) {
    combine(call, out, |maths, [gate, up]| activation(maths, gate).mul_unrounded(up));
}

fn swiglu_oai(call: &Inputs, out: &Output) {
    let (alpha, limit) = (call.scalar("alpha"), call.scalar("limit"));
    combine(call, out, |maths, [gate, up]| {
        let gate = gate.min(limit);
        gate * maths.sigmoid(alpha * gate) * (up.max(-limit).min(limit) + 1.0)
    });
}

fn swiglu_clamp(call: &Inputs, out: &Output) {
    let limit = call.scalar("limit");
    combine(call, out, |maths, [gate, up]| maths.silu(gate.min(limit)) * up.max(-limit).min(limit));
}

fn combine(call: &Inputs, out: &Output, f: impl Fn(Maths, [Approx; 2]) -> Approx + Sync + Send) {
    let ([a], pointwise) = (call.srcs.first(), Pointwise::new(call, out));
    let (b, gate_start, up_start) = match call.srcs.optional(1) {
        Some(b) => (b, 0, 0),
        None if call.params.flag("swapped") => (a, out.ne[0], 0),
        None => (a, 0, out.ne[0]),
    };
    out.runs(|index, len| {
        let mut run = a.run(at_column(index, gate_start + index[0]), len);
        let ups = b.run(at_column(index, up_start + index[0]), len);
        run.iter_mut().zip(ups).for_each(|(gate, up)| *gate = pointwise.apply([*gate, up], &f));
        run
    });
}

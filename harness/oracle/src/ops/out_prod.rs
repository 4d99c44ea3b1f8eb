//! A sum of outer products: `a` is [m, k, ...], `b` is [n, k, ...] and the result is [m, n, ...].

use super::{
    mul_mat::{all_products, fill_weights},
    prelude::*,
};

pub const OPS: &[Op] = &[Op {
    fill: |request| match (request.operand, request.fill) {
        (_, Fill::Extreme) => request.like(Fill::Outliers),
        (0, _) => fill_weights(request),
        _ => request.usual(),
    },
    work: |srcs, dst| {
        let [a] = srcs.first();
        Work::streaming(srcs, dst).summing(dst.elements(), a.ne[1])
    },
    ..Op::new("OUT_PROD", &["a", "b"], result, reference)
}];

fn result(call: &Signature) -> Inferred {
    let [a, b] = call.srcs.first();
    require!(
        !a.dtype.is_integer() && b.dtype.is_float(),
        "`b` must be a float, and `a` no integer"
    );
    require!(a.ne[1] == b.ne[1], "`a` and `b` must have as many rows");
    require!(tiles(&a.ne[2..], &b.ne[2..]), "dims 2 and 3 of `a` must divide those of `b`");
    Ok((DType::F32, at_column([0, b.ne[0], b.ne[2], b.ne[3]], a.ne[0])))
}

fn reference(call: &Inputs, out: &Output) {
    let [a, b] = call.srcs.first();
    let ([m, n, planes, batch], k) = (out.ne, a.ne[1]);
    let transposed = |operand: &Operand, i2, i3| {
        let rows: Vec<_> = (0..k).map(|row| operand.row([0, row, i2, i3])).collect();
        Array::from_fn([k, operand.ne[0], 1, 1], |[row, column, ..]| rows[row][column])
    };
    // Quantised weights are decoded first: their blocks do not run along the sum.
    let dtype = if a.dtype.is_quantized() { DType::F32 } else { a.dtype };
    out.jobs(planes * batch, k * (m + n) + m * n, |plane| {
        let (i2, i3) = (plane % planes, plane / planes);
        let weights = transposed(&a, i2 / (planes / a.ne[2]), i3 / (batch / a.ne[3]));
        out.put_in_order(
            plane * m * n,
            &all_products(call, dtype, &weights, &transposed(&b, i2, i3)).items,
        );
    });
}

//! Mixtures of experts: `ids` is [experts used, tokens], and picks a matrix or a bias for each.

use super::{
    mul_mat::{Column, Group, PREC, SRC_PREC, fill_activations, fill_weights, multiply},
    prelude::*,
};

pub const OPS: &[Op] = &[
    Op {
        params: &[PREC, SRC_PREC],
        fill: |request| match (request.operand, request.srcs.first()) {
            (0, _) => fill_weights(request),
            (1, [a]) => fill_activations(request, &a),
            // A router never picks one expert twice for a token.
            (_, [a]) => Recipe::distinct_indices(a.ne[2]),
        },
        footprint: Footprint::Rows,
        work: |srcs, dst| {
            let [a, b, ids] = srcs.first();
            let [k, m, experts, _] = a.ne;
            let picked = View { ne: [k, m, experts.min(ids.elements()), 1], ..a };
            Work::moving([picked, b, ids, *dst]).summing(dst.elements(), k)
        },
        ..Op::new("MUL_MAT_ID", &["a", "b", "ids"], product_result, mul_mat_id)
    },
    Op {
        in_place: InPlace::Allowed(&[0]),
        fill: |request| match request.srcs.first() {
            [_, biases] if request.operand == 2 => Recipe::indices(biases.ne[1]),
            _ => request.usual(),
        },
        ..Op::new("ADD_ID", &["a", "b", "ids"], bias_result, add_id)
    },
];

/// `a` is [k, m, experts] and `b` is [k, used or a divisor of it, tokens].
fn product_result(call: &Signature) -> Inferred {
    let [a, b, ids] = call.srcs.first();
    let ([k, m, experts, _], [used, tokens, ..]) = (a.ne, ids.ne);
    require!(
        !a.dtype.is_integer() && !b.dtype.is_integer() && ids.dtype == DType::I32,
        "only `ids` is an integer, an i32"
    );
    call.require_shapes(&[[k, m, experts, 1], [k, b.ne[1], tokens, 1], [used, tokens, 1, 1]])?;
    require!(used.is_multiple_of(b.ne[1]), "dim 1 of `b` must divide the number of experts used");
    require!(used <= experts, "more experts are used than there are");
    Ok((DType::F32, [m, used, tokens, 1]))
}

fn mul_mat_id(call: &Inputs, out: &Output) {
    let [a, b, ids] = call.srcs.first();
    let mut groups: Vec<_> =
        (0..a.ne[2]).map(|expert| Group { plane: [expert, 0], columns: Vec::new() }).collect();
    for (at, expert) in ids.indices(a.ne[2]).items.into_iter().enumerate() {
        let to @ [_, slot, token, _] = [0, at % ids.ne[0], at / ids.ne[0], 0];
        match expert {
            Some(expert) => {
                groups[expert].columns.push(Column { from: [0, slot % b.ne[1], token, 0], to })
            }
            None => out.put(to, &vec![Approx::ANY; out.ne[0]]),
        }
    }
    multiply(call, out, [&a, &b], &groups);
}

fn bias_result(call: &Signature) -> Inferred {
    let [a, b, ids] = call.srcs.first();
    let [width, used, tokens, _] = a.ne;
    require!(
        a.dtype.is_float() && b.dtype.is_float() && ids.dtype == DType::I32,
        "`a` and `b` must be floats, and `ids` i32"
    );
    call.require_shapes(&[[width, used, tokens, 1], [width, b.ne[1], 1, 1], [used, tokens, 1, 1]])?;
    Ok((a.dtype, a.ne))
}

fn add_id(call: &Inputs, out: &Output) {
    let [a, b, ids] = call.srcs.first();
    let ids = ids.indices(b.ne[1]);
    out.runs(|index @ [i0, slot, token, _], len| {
        let Some(expert) = ids[[slot, token, 0, 0]] else { return vec![Approx::ANY; len] };
        let pairs = a.run(index, len).into_iter().zip(b.run([i0, expert, 0, 0], len));
        pairs.map(|(a, bias)| a.add_unrounded(bias)).collect()
    });
}

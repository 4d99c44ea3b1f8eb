//! DeepSeek's lightning indexer: for each token and cached position, a weighted sum over heads of
//! ReLU(q . k), plus a mask.

use opconform_backend::{Format, Precision};

use super::{mask, mul_mat::fill_weights, pointwise::relu, prelude::*};
use crate::reference::Product;

pub const OPS: &[Op] = &[Op {
    fill: |request| match (request.operand, request.fill) {
        (3, _) => mask::fill(request, true),
        (_, Fill::Extreme) => request.like(Fill::Outliers),
        (1, _) => fill_weights(request),
        _ => request.usual(),
    },
    ..Op::new("LIGHTNING_INDEXER", &["q", "k", "weights", "mask"], result, reference)
}];

fn result(call: &Signature) -> Inferred {
    let [q, k, weights, mask] = call.srcs.first();
    let ([channels, heads, tokens, streams], positions) = (q.ne, k.ne[2]);
    let floats = [q, weights, mask].iter().all(|operand| operand.dtype.is_float());
    require!(floats && !k.dtype.is_integer(), "only `k` may be quantised, and none an integer");
    let (keys, masks) = ([channels, 1, positions, streams], [positions, tokens, 1, mask.ne[3]]);
    call.require_shapes(&[q.ne, keys, [heads, tokens, 1, streams], masks])?;
    require!(streams.is_multiple_of(mask.ne[3]), "the mask must repeat over the streams");
    Ok((DType::F32, [positions, tokens, 1, streams]))
}

fn reference(call: &Inputs, out: &Output) {
    let [q, k, weights, mask] = call.srcs.first();
    let ([positions, tokens, _, streams], heads) = (out.ne, q.ne[1]);
    // Its kernels are of attention's kind, and take the same freedom with their operands.
    let precision =
        Precision { f32_products: call.precision.attention_accumulator, ..*call.precision };
    let product = Product::new(&precision, k.dtype, Format::F32);
    for stream in 0..streams {
        let keys = product.weights(&k, [0, 0, 0, stream], positions);
        out.jobs(tokens, positions * heads, |token| {
            let index = [0, token, 0, stream];
            let queries = product.activations(&q, (0..heads).map(|head| [0, head, token, stream]));
            let (weights, mut terms) = (weights.row(index), Vec::new());
            product.multiply(&keys, &queries, |head, dots| {
                terms.extend(dots.bounded().into_iter().map(|dot| relu(dot) * weights[head]))
            });
            let score = |position| terms[position..].iter().step_by(positions).copied().sum();
            let mut scores: Vec<_> = (0..positions).map(score).collect();
            mask::apply(&mut scores, &mask, index, Approx::ONE);
            out.put(index, &scores);
        });
    }
}

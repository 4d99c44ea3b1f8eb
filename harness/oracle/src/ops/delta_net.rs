//! The gated delta rule. `q`, `k` and `v` are [size, heads, tokens, sequences], where `q` and `k`
//! may have fewer heads and sequences. `state` has a row for each channel of the value.

use super::{
    prelude::*,
    recurrence::{At, Recurrence, directions, moderate},
};

pub const OPS: &[Op] = &[Op {
    params: &[Param::int("snapshots", 1, 1)],
    // Unit keys and a rate below 1 keep the state from growing, as in a model.
    fill: |request| match request.operand {
        0 | 1 => directions(1.0),
        3 if request.fill == Fill::Extreme => Recipe::uniform(-20.0, 0.0),
        3 => Recipe::uniform(-1.2, 0.0),
        4 => Recipe::uniform(0.0, 1.0),
        _ => moderate(request),
    },
    ..Op::new("GATED_DELTA_NET", &["q", "k", "v", "g", "beta", "state"], result, reference)
}];

fn recurrence([size, heads, tokens, sequences]: Shape, snapshots: usize) -> Recurrence {
    Recurrence {
        heads,
        tokens,
        sequences,
        output_len: size,
        state_len: size.saturating_mul(size),
        snapshots,
    }
}

fn result(call: &Signature) -> Inferred {
    let [q, _, v, g] = call.srcs.first();
    let ne @ [size, heads, tokens, sequences] = v.ne;
    let keys = [size, q.ne[1], tokens, q.ne[3]];
    // The gate is one for each head, or one for each channel of the key.
    let gates = at_column(ne, if g.ne[0] == 1 { 1 } else { size });
    call.require_floats()?;
    call.require_shapes(&[
        keys,
        keys,
        ne,
        gates,
        at_column(ne, 1),
        [size, size, heads, sequences],
    ])?;
    require!(tiles(&keys, &ne), "the heads and sequences of `q` must divide those of `v`");
    Ok((DType::F32, recurrence(ne, call.params.size("snapshots")).matrix()))
}

fn reference(call: &Inputs, out: &Output) {
    let ([q, k, v, g, beta, state], maths) = (call.srcs.first(), call.maths());
    let size = v.ne[0];
    let scale = maths.rsqrt(Approx::exact(size as f64));
    let initial =
        |at: At| (0..size).flat_map(|row| state.row([0, row, at.head, at.sequence])).collect();
    recurrence(v.ne, call.params.size("snapshots")).run(out, initial, |at, state| {
        let index = [0, at.head, at.token, at.sequence];
        let shared = [0, at.head % q.ne[1], at.token, at.sequence / (v.ne[3] / q.ne[3])];
        let (q, k, rate) = (q.row(shared), k.row(shared), beta.row(index)[0]);
        let decay: Vec<_> = g.row(index).into_iter().map(|g| maths.exp(g)).collect();
        let channel = |(row, v): (&mut [Approx], Approx)| {
            row.iter_mut().zip(decay.iter().cycle()).for_each(|(s, &decay)| *s = *s * decay);
            let correction = (v - Approx::dot(row, &k)) * rate;
            row.iter_mut().zip(&k).for_each(|(s, &k)| *s = *s + k * correction);
            Approx::dot(row, &q) * scale
        };
        state.chunks_mut(size).zip(v.row(index)).map(channel).collect()
    });
}

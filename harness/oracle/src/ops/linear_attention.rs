//! RWKV and gated linear attention. The per-token operands are [size, heads, tokens of all
//! sequences], and `state` is [size * size * heads, sequences].

use super::{
    prelude::*,
    recurrence::{At, Recurrence, directions, moderate},
};

pub const OPS: &[Op] = &[
    Op {
        fill: |request| if request.operand == 4 { decay() } else { moderate(request) },
        ..Op::new(
            "RWKV_WKV6",
            &["k", "v", "r", "tf", "td", "state"],
            |call| result(call, Some(3)),
            wkv6,
        )
    },
    Op {
        params: &[Param::float("scale", 0.125)],
        fill: |request| if request.operand == 3 { decay() } else { moderate(request) },
        ..Op::new(
            "GATED_LINEAR_ATTN",
            &["k", "v", "q", "g", "state"],
            |call| result(call, None),
            gated,
        )
    },
    Op {
        // With |w| + |a||b| at most 1, the state does not grow.
        fill: |request| match request.operand {
            1 => Recipe::uniform(0.3, 0.7),
            4 => directions(1.0),
            5 => directions(0.3),
            _ => moderate(request),
        },
        ..Op::new(
            "RWKV_WKV7",
            &["r", "w", "k", "v", "a", "b", "state"],
            |call| result(call, None),
            wkv7,
        )
    },
];

fn decay() -> Recipe {
    Recipe::uniform(0.3, 1.0)
}

fn recurrence([size, heads, tokens, _]: Shape, state: Shape) -> Recurrence {
    let sequences = state[1];
    Recurrence {
        heads,
        tokens: tokens / sequences,
        sequences,
        output_len: size,
        state_len: size.saturating_mul(size),
        snapshots: 1,
    }
}

/// `per_head` is the operand, if any, that is the same for every token.
fn result(call: &Signature, per_head: Option<usize>) -> Inferred {
    let ((_, [size, heads, tokens, _]), last) = (call.like_first()?, call.srcs.0.len() - 1);
    let sequences = call.srcs.optional(last).map_or(1, |state| state.ne[1]);
    let state = [size.saturating_mul(size * heads), sequences, 1, 1];
    let shape = |operand| match operand {
        _ if operand == last => state,
        _ if Some(operand) == per_head => [size, heads, 1, 1],
        _ => [size, heads, tokens, 1],
    };
    call.require_shapes(&(0..=last).map(shape).collect::<Vec<_>>())?;
    require!(tokens.is_multiple_of(sequences), "the sequences must be equally long");
    Ok((DType::F32, recurrence([size, heads, tokens, 1], state).matrix()))
}

/// Runs `step` on the state and this token's row of each of the first `N` operands.
fn run<const N: usize>(
    call: &Inputs,
    out: &Output,
    step: impl Fn([Vec<Approx>; N], &mut [Approx]) -> Vec<Approx> + Sync + Send,
) {
    let (operands, state) =
        (call.srcs.first::<N>(), call.srcs.optional(N).expect("the state is required"));
    let sizes = recurrence(operands[0].ne, state.ne);
    let initial =
        |at: At| state.run([at.head * sizes.state_len, at.sequence, 0, 0], sizes.state_len);
    sizes.run(out, initial, |at, state| {
        let index = [0, at.head, at.sequence * sizes.tokens + at.token, 0];
        step(operands.map(|operand| operand.row(operand.repeated(index))), state)
    });
}

/// The state has a row for each channel of the key. This token counts with the bonus `tf`.
fn wkv6(call: &Inputs, out: &Output) {
    run(call, out, |[k, v, r, bonus, decay], state| {
        let size = k.len();
        let terms =
            |i: usize, j: usize| [r[i] * k[i] * bonus[i] * v[j], r[i] * state[i * size + j]];
        let output = (0..size).map(|j| (0..size).flat_map(|i| terms(i, j)).sum()).collect();
        remember(state, &decay, &k, &v);
        output
    });
}

fn gated(call: &Inputs, out: &Output) {
    let scale = call.scalar("scale");
    run(call, out, |[k, v, q, decay], state| {
        remember(state, &decay, &k, &v);
        (0..k.len())
            .map(|j| state.chunks(k.len()).zip(&q).map(|(row, &q)| row[j] * q * scale).sum())
            .collect()
    });
}

/// Decays each row of the state, and adds the outer product of `k` and `v`.
fn remember(state: &mut [Approx], decay: &[Approx], k: &[Approx], v: &[Approx]) {
    for (row, &decay, &k) in itertools::izip!(state.chunks_mut(v.len()), decay, k) {
        row.iter_mut().zip(v).for_each(|(s, &v)| *s = *s * decay + k * v);
    }
}

/// Here the state has a row for each channel of the value.
fn wkv7(call: &Inputs, out: &Output) {
    run(call, out, |[r, w, k, v, a, b], state| {
        let channel = |(row, &v): (&mut [Approx], &Approx)| {
            let recalled = Approx::dot(row, &a);
            for (s, &w, &k, &b) in itertools::izip!(&mut *row, &w, &k, &b) {
                *s = [*s * w, v * k, recalled * b].into_iter().sum();
            }
            Approx::dot(row, &r)
        };
        state.chunks_mut(r.len()).zip(&v).map(channel).collect()
    });
}

//! Mamba's two ops: a short causal convolution, and the selective scan.

use opconform_backend::Format;

use super::{
    prelude::*,
    recurrence::{At, Recurrence, moderate},
};
use crate::reference::Rounding;

/// Past this many tokens, Mamba 2's scan may be done as matrix products over chunks of them.
const SHORTEST_CHUNK: usize = 64;

pub const OPS: &[Op] = &[
    Op::new("SSM_CONV", &["x", "kernel"], convolved, convolve),
    Op {
        params: &[Param::int("snapshots", 1, 1)],
        fill: |request| match (request.operand, request.srcs.first()) {
            // Past 20, softplus takes its other branch.
            (2, _) if request.fill == Fill::Extreme => Recipe::uniform(-10.0, 100.0),
            (2, _) => Recipe::normal(-1.0, 1.0),
            (3, _) => Recipe::uniform(-2.0, -0.05),
            (6, [states]) => Recipe::distinct_indices(states.ne[3]),
            _ => moderate(request),
        },
        ..Op::new("SSM_SCAN", &["state", "x", "dt", "a", "b", "c", "ids"], scanned, scan)
    },
];

/// `x` is [taps - 1 + tokens, channels, sequences] and `kernel` is [taps, channels].
fn convolved(call: &Signature) -> Inferred {
    let [x, kernel] = call.srcs.first();
    let ([len, channels, sequences, _], taps) = (x.ne, kernel.ne[0]);
    call.require_floats()?;
    call.require_shapes(&[[len, channels, sequences, 1], [taps, channels, 1, 1]])?;
    require!(taps <= len, "the kernel is longer than a row of `x`");
    Ok((DType::F32, [channels, len - taps + 1, sequences, 1]))
}

fn convolve(call: &Inputs, out: &Output) {
    let [x, kernel] = call.srcs.first().map(|operand| operand.all());
    out.elements(|[channel, token, sequence, _]| {
        Approx::dot(&x.row([0, channel, sequence, 0])[token..], kernel.row([0, channel, 0, 0]))
    });
}

fn recurrence(
    [width, heads, tokens, sequences]: Shape,
    state: Shape,
    snapshots: usize,
) -> Recurrence {
    Recurrence {
        heads,
        tokens,
        sequences,
        output_len: width,
        state_len: state[0] * width,
        snapshots,
    }
}

/// `ids` picks each sequence's first state. `a` has one rate for each head (Mamba 2) or one for each
/// channel of the state (Mamba 1), and neighbouring heads share a group of `b` and `c`.
fn scanned(call: &Signature) -> Inferred {
    let [state, x, dt, a, b, c, ids] = call.srcs.first();
    let ([width, heads, tokens, sequences], [size, _, _, stored]) = (x.ne, state.ne);
    let snapshots = call.params.size("snapshots");
    let all_floats = [state, x, dt, a, b, c].iter().all(|operand| operand.dtype.is_float());
    require!(all_floats && ids.dtype == DType::I32, "`ids` must be i32, and the rest floats");
    let (rates, grouped) =
        (if a.ne[0] == 1 { 1 } else { size }, [size, b.ne[1], tokens, sequences]);
    call.require_shapes(&[
        [size, width, heads, stored],
        x.ne,
        [heads, tokens, sequences, 1],
        [rates, heads, 1, 1],
        grouped,
        grouped,
        [sequences, 1, 1, 1],
    ])?;
    require!(heads.is_multiple_of(b.ne[1]), "the groups must divide the heads");
    require!(sequences <= stored, "each sequence needs a state");
    require!(rates == 1 || snapshots == 1, "snapshots need one rate for each head");
    Ok((DType::F32, [recurrence(x.ne, state.ne, snapshots).len(), 1, 1, 1]))
}

/// The format of the factors in those products, if they may be used and are coarser than f32.
fn chunk_format(call: &Inputs) -> Option<Rounding> {
    let ([_, x, _, a], format) = (call.srcs.first(), call.precision.f32_products);
    let is_chunked = a.ne[0] == 1 && x.ne[2] > SHORTEST_CHUNK && format != Format::F32;
    // CUDA holds some factors as f16, and leaves the others to tf32.
    is_chunked.then(|| Rounding { floor: Rounding::F16.floor, ..Rounding::of(format) })
}

fn scan(call: &Inputs, out: &Output) {
    let ([states, x, dt, a, b, c, ids], maths) = (call.srcs.first(), call.maths());
    let (ids, [size, width, heads, _]) = (ids.indices(states.ne[3]).items, states.ne);
    let chunks = chunk_format(call);
    // Both factors are rounded, and in a chunk so is a third: the decayed product of `b` and `c`.
    let coarsened = |factors: [Approx; 2], format: Rounding| {
        let [b, x] = factors.map(Approx::magnitude);
        3.0 * format.unit * b * x + format.floor * (b + x)
    };
    let initial = |at: At| match ids[at.sequence] {
        Some(id) => (0..width).flat_map(|row| states.row([0, row, at.head, id])).collect(),
        None => vec![Approx::ANY; size * width],
    };
    recurrence(x.ne, states.ne, call.params.size("snapshots")).run(out, initial, |at, state| {
        let step = maths.softplus(dt.run([at.head, at.token, at.sequence, 0], 1)[0]);
        let decay: Vec<_> =
            a.row([0, at.head, 0, 0]).into_iter().map(|a| maths.exp(step * a)).collect();
        let group = [0, at.head / (heads / b.ne[1]), at.token, at.sequence];
        let (b, c) = (b.row(group), c.row(group));
        let channel = |(row, x): (&mut [Approx], Approx)| {
            for (s, &decay, &b) in itertools::izip!(&mut *row, decay.iter().cycle(), &b) {
                let rounding = chunks.map_or(0.0, |format| coarsened([b, x * step], format));
                *s = *s * decay + (b * (x * step)).widen(rounding);
            }
            let readout =
                |format| row.iter().zip(&c).map(move |(&s, &c)| coarsened([s, c], format));
            Approx::dot(row, &c).widen(chunks.into_iter().flat_map(readout).sum())
        };
        state
            .chunks_mut(size)
            .zip(x.row([0, at.head, at.token, at.sequence]))
            .map(channel)
            .collect()
    });
}

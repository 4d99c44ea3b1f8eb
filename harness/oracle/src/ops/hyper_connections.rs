//! DeepSeek V4's hyper-connections: the residual is several streams, which are mixed into a layer,
//! and mixed with each other and the layer's output after it.

use super::{prelude::*, recurrence::moderate};

pub const OPS: &[Op] = &[
    Op {
        params: &[Param::float("eps", 1e-6), Param::int("n_iter", 4, 1)],
        fill: |request| {
            request.like(if request.fill == Fill::Exact { Fill::Exact } else { Fill::Normal })
        },
        ..Op::new("DSV4_HC_COMB", &["mixes", "scale", "base"], mixing_result, mixing)
    },
    Op {
        params: &[Param::flag("gated", false), Param::float("scale", 1.0)],
        fill: moderate,
        ..Op::new("DSV4_HC_PRE", &["x", "weights"], before_result, before)
    },
    Op::new("DSV4_HC_POST", &["x", "residual", "post", "comb?"], after_result, after),
];

/// The streams of a mixing matrix.
const STREAMS: usize = 4;
/// In each row of `mixes`, the matrix follows the weights for before and for after the layer.
const MATRIX_START: usize = 2 * STREAMS;
const MIXES: usize = MATRIX_START + STREAMS * STREAMS;

fn mixing_result(call: &Signature) -> Inferred {
    let [mixes, scale] = call.srcs.first();
    call.require_floats()?;
    call.require_shapes(&[
        [MIXES, mixes.ne[1], 1, 1],
        [scale.ne[0].max(3), 1, 1, 1],
        [MIXES, 1, 1, 1],
    ])?;
    require!(call.params.size("n_iter") <= 1000, "`n_iter` may be at most 1000");
    Ok((DType::F32, [STREAMS, STREAMS, mixes.ne[1], 1]))
}

/// Softmax over each row, then Sinkhorn's iteration towards rows and columns that sum to 1.
///
/// Carried element by element, the bound would double with each normalisation. But scaling rows and
/// columns does not increase Hilbert's projective distance, so relative errors only add up, and the
/// distance bounds the relative error of each element within a small factor.
fn mixing(call: &Inputs, out: &Output) {
    let ([mixes, scale, base], eps, maths) = (call.srcs.first(), call.scalar("eps"), call.maths());
    let (scale, base) = (scale.row([0; 4])[2], base.row([0; 4]));
    let relative = |matrix: &[Approx]| matrix.iter().map(|x| x.error / x.value).fold(0.0, f64::max);
    out.jobs(out.ne[2], 1024, |token| {
        let logits = mixes.row([0, token, 0, 0]).into_iter().zip(&base).skip(MATRIX_START);
        let mut matrix: Vec<_> = logits.map(|(x, &base)| x * scale + base).collect();
        matrix.chunks_mut(STREAMS).for_each(|row| maths.softmax(row, None));
        matrix.iter_mut().for_each(|x| *x = *x + eps);
        let mut drift = relative(&matrix);
        for round in 1..2 * call.params.size("n_iter") {
            let (between, within) = if round % 2 == 1 { (1, STREAMS) } else { (STREAMS, 1) };
            matrix.iter_mut().for_each(|x| x.error = 0.0);
            for line in
                (0..STREAMS).map(|line| (0..STREAMS).map(move |at| line * between + at * within))
            {
                let scale = 1.0 / line.clone().map(|at| matrix[at]).chain([eps]).sum::<Approx>();
                line.for_each(|at| matrix[at] = matrix[at] * scale);
            }
            drift += relative(&matrix);
        }
        matrix.iter_mut().for_each(|x| x.error = 8.0 * drift * x.value);
        out.put_in_order(token * STREAMS * STREAMS, &matrix);
    });
}

fn before_result(call: &Signature) -> Inferred {
    let (_, [width, streams, tokens, _]) = call.like_first()?;
    let (x, gated) = ([width, streams, tokens, 1], call.params.flag("gated"));
    call.require_shapes(&[x, if gated { x } else { [streams, tokens, 1, 1] }])?;
    require!(gated || call.params.float("scale") == 1.0, "`scale` is for the gated form");
    Ok((DType::F32, [width, tokens, 1, 1]))
}

fn before(call: &Inputs, out: &Output) {
    let [x, weights] = call.srcs.first().map(|operand| operand.all());
    let (gated, scale, maths) = (call.params.flag("gated"), call.scalar("scale"), call.maths());
    out.elements(|[at, token, ..]| {
        let weight = |stream| match gated {
            true => maths.sigmoid(weights[[at, stream, token, 0]]),
            false => weights[[stream, token, 0, 0]],
        };
        (0..x.ne[1]).map(|stream| x[[at, stream, token, 0]] * weight(stream)).sum::<Approx>()
            * scale
    });
}

fn after_result(call: &Signature) -> Inferred {
    let [_, residual] = call.srcs.first();
    let [width, streams, tokens, _] = residual.ne;
    let ne = [width, streams, tokens, 1];
    call.require_floats()?;
    call.require_shapes(&[
        [width, tokens, 1, 1],
        ne,
        [streams, tokens, 1, 1],
        at_column(ne, streams),
    ])?;
    Ok((DType::F32, ne))
}

/// With no mixing matrix, each stream keeps its own residual.
fn after(call: &Inputs, out: &Output) {
    let [x, residual, post] = call.srcs.first().map(|operand| operand.all());
    let matrix = call.srcs.optional(3).map(|matrix| matrix.all());
    out.elements(|[at, to, token, _]| {
        let share = |from| {
            matrix
                .as_ref()
                .map_or(Approx::exact(f64::from(from == to)), |matrix| matrix[[to, from, token, 0]])
        };
        let mixed = (0..out.ne[1]).map(|from| residual[[at, from, token, 0]] * share(from));
        mixed.chain([x[[at, token, 0, 0]] * post[[to, token, 0, 0]]]).sum()
    });
}

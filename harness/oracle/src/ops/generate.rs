//! Ops that make their values from parameters and positions.

use super::prelude::*;

pub const OPS: &[Op] = &[
    Op {
        params: &[Param::float("value", 1.0)],
        in_place: InPlace::Allowed(&[0]),
        ..Op::new(
            "FILL",
            &["a"],
            |call| call.like_first(),
            |call, out| {
                let value = call.scalar("value");
                out.elements(|_| value);
            },
        )
    },
    Op {
        params: &[
            Param::float("start", 0.0),
            Param::float("stop", 10.0),
            Param::float("step", 1.0),
        ],
        ..Op::new("ARANGE", &[], range_result, |call, out| {
            let (start, step) = (call.scalar("start"), call.scalar("step"));
            out.elements(|[at, ..]| (step * at as f64).add_unrounded(start));
        })
    },
    Op {
        params: &[Param::int("dim", 320, 2), Param::int("max_period", 10000, 1)],
        fill: |request| match request.fill {
            Fill::Exact => Recipe::integers(0, 3, 1.0),
            Fill::Normal => Recipe::uniform(-10.0, 10.0),
            _ => Recipe::integers(0, 999, 1.0),
        },
        ..Op::new("TIMESTEP_EMBEDDING", &["a"], embedding_result, embed)
    },
];

/// The length comes from f32 arithmetic, as in ggml.
fn range_result(call: &Signature) -> Inferred {
    let [start, stop, step] = ["start", "stop", "step"].map(|name| call.params.float(name));
    require!(stop > start && step > 0.0, "the range must rise");
    Ok((DType::F32, [((stop - start) / step).ceil() as usize, 1, 1, 1]))
}

fn embedding_result(call: &Signature) -> Inferred {
    let (_, ne) = call.like_first()?;
    require!(ne[1..] == [1; 3], "the timesteps must be one row");
    Ok((DType::F32, [call.params.size("dim"), ne[0], 1, 1]))
}

/// Cosines, then sines, then a zero if the length is odd.
fn embed(call: &Inputs, out: &Output) {
    let ([a], maths, half) = (call.srcs.first(), call.maths(), out.ne[0] / 2);
    let (steps, log_period) =
        (a.row([0; 4]), maths.ln(Approx::constant(call.params.int("max_period") as f64)));
    out.elements(|[at, step, ..]| {
        let angle = steps[step] * maths.exp(-log_period * (at % half) as f64 / half as f64);
        match at / half {
            0 => maths.cos(angle),
            1 => maths.sin(angle),
            _ => Approx::ZERO,
        }
    });
}

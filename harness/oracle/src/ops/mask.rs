//! Attention masks and their ALiBi slopes, for the ops that take them.

use super::prelude::*;

/// Rows that take turns at the shapes of real masks. With `may_hide_all`, some hide everything.
pub fn fill(request: &FillRequest, may_hide_all: bool) -> Recipe {
    let is_exact = request.fill == Fill::Exact;
    Recipe::rows(move |rng, row, values| {
        let (kept, shape) =
            (draw::moving_position(rng, row.number, values.len()), draw::below(rng, 8));
        let len = values.len();
        match is_exact {
            true => values.fill(0.0),
            false => draw::each(rng, values, |rng| draw::uniform(rng, -2.0, 2.0)),
        }
        let (hidden, entry) = (f64::NEG_INFINITY, values[kept]);
        let mut keep_one_in = |values: &mut [f64], count| {
            let mut dice = vec![0.0; len];
            draw::each(rng, &mut dice, |rng| draw::uniform(rng, 0.0, count as f64));
            simd::combine(values, &dice, |value, die| if die < 1.0 { value } else { hidden });
        };
        match shape {
            0 | 1 => values[kept..].fill(hidden),
            // A hidden start makes a running maximum begin at -inf.
            2 | 3 => values[..kept].fill(hidden),
            4 => keep_one_in(values, 2),
            5 => values.fill(hidden),
            // So few terms leave a tight bound even with an f16 accumulator.
            6 => keep_one_in(values, len.div_ceil(6)),
            _ => {}
        }
        if !(shape == 5 && may_hide_all && row.number % 2 == 1) {
            values[kept] = entry;
        }
    })
}

/// The factor on the mask for each of `heads` heads. The first 2^n heads get the powers of one
/// base, and the rest the odd powers of its square root.
pub fn slopes(call: &Inputs, heads: usize) -> Vec<Approx> {
    let max_bias = call.scalar("max_bias");
    if max_bias.value <= 0.0 {
        return vec![Approx::ONE; heads];
    }
    let whole = 1 << heads.ilog2();
    let slope = |head: usize| {
        let (divisor, power) =
            if head < whole { (whole, head + 1) } else { (2 * whole, 2 * (head - whole) + 1) };
        let base = Approx::exact((-max_bias.value / divisor as f64).exp2()).within_ulps(1.0);
        call.maths().pow(base, Approx::exact(power as f64))
    };
    (0..heads).map(slope).collect()
}

/// Adds to a row of `logits`, the one at `index`, its row of the mask.
pub fn apply(logits: &mut [Approx], mask: &Operand, index: Shape, slope: Approx) {
    simd::combine(
        logits,
        &mask.row(mask.repeated(index)),
        #[inline(always)]
        |logit, entry| entry.when(entry.value == f64::NEG_INFINITY, logit + slope * entry),
    );
}

/// Checks the mask and the sinks, at these operand numbers, against logits of shape `logits`.
pub fn check(call: &Signature, [mask, sinks]: [usize; 2], logits: Shape) -> Result<(), Invalid> {
    match call.srcs.optional(mask) {
        Some(mask) => {
            require!(mask.dtype.is_float(), "`mask` must be a float");
            require!(
                mask.ne[0] == logits[0] && mask.ne[1] >= logits[1],
                "`mask` must cover each plane of logits"
            );
            require!(
                tiles(&mask.ne[2..], &logits[2..]),
                "the planes of `mask` must repeat over the logits"
            );
        }
        None => require!(call.params.float("max_bias") <= 0.0, "`max_bias` needs a mask"),
    }
    let fits = |sinks: opconform_backend::View| {
        sinks.dtype == DType::F32 && sinks.ne == [logits[2], 1, 1, 1]
    };
    require!(call.srcs.optional(sinks).is_none_or(fits), "`sinks` needs one f32 for each head");
    Ok(())
}

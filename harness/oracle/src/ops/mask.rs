//! Attention masks and their ALiBi slopes, for the ops that take them.

use super::prelude::*;

/// Rows that take turns at the shapes of real masks. With `may_hide_all`, some hide everything.
pub fn fill(request: &FillRequest, may_hide_all: bool) -> Recipe {
    let is_exact = request.fill == Fill::Exact;
    Recipe::rows(move |rng, row, values| {
        let (kept, shape) =
            (draw::moving_position(rng, row.number, values.len()), draw::below(rng, 8));
        for (at, value) in values.iter_mut().enumerate() {
            let is_hidden = match shape {
                0 | 1 => at > kept,
                // A hidden start makes a running maximum begin at -inf.
                2 | 3 => at < kept,
                4 => at != kept && draw::one_in(rng, 2),
                5 => at != kept || (may_hide_all && row.number % 2 == 1),
                _ => false,
            };
            *value = match (is_hidden, is_exact) {
                (true, _) => f64::NEG_INFINITY,
                (false, true) => 0.0,
                (false, false) => draw::uniform(rng, -2.0, 2.0),
            };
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

/// `logit` with its entry of the mask.
#[inline]
pub fn masked(logit: Approx, slope: Approx, mask: Approx) -> Approx {
    if mask.value == f64::NEG_INFINITY { mask } else { logit + slope * mask }
}

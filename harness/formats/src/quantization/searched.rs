//! Bounds for the quantisers that search for each part's scale: the K formats and iq4_xs.
//!
//! The search confines a part's scale to an interval, which widens when the scale is stored as a
//! multiple of the block's. Elements then take their nearest level, so each is within half a step
//! of one, unless it lies beyond the shortest reach that the levels can have.

use super::{ARITHMETIC, extremes, f16_error, largest};
use crate::layout::Layout;

/// Levels from `-layout.largest` to `inner`, at most `gap` apart, under a scale of either sign.
pub(super) fn signed(layout: &Layout, inner: f64, gap: f64, x: &[f64], bounds: &mut [f64]) {
    let outer = f64::from(layout.largest);
    let len = x.len() / layout.scale.fields.len();
    let interval = |x: &[f64]| {
        // The search starts with the peak on the outer level and only ever lowers the squared
        // error weighted by x². So the peak's own error is limited by the whole of that at the
        // start, and the peak stays on the last level of one side or the other.
        let peak = largest(x);
        let step = peak / outer;
        let residual = |x: f64| (step * gap / 2.0).max(x.abs() - inner * step);
        let start = x.iter().map(|&x| x * x * (residual(x).powi(2) + x * x * ARITHMETIC));
        let drift = if peak == 0.0 { 0.0 } else { start.sum::<f64>().sqrt() / peak };
        ((peak - drift) / outer, (peak + drift) / inner)
    };
    let greatest = x.chunks(len).map(|x| interval(x).1).fold(0.0, f64::max);
    // The codes are lopsided too, so a scale on the clamped side is off by a whole code.
    let codes = f64::from(layout.scale.largest_sub_scale());
    let code = greatest / codes;
    // iq4_xs picks its levels before the block's scale is rounded, so that rounding moves them.
    let moved = outer * codes * f16_error(code);
    for (x, bounds) in x.chunks(len).zip(bounds.chunks_mut(len)) {
        let (low, high) = interval(x);
        let reach = inner * (low - code).max(0.0);
        for (bound, x) in bounds.iter_mut().zip(x) {
            let distance = ((high + code) * gap / 2.0).max(x.abs() - reach);
            *bound = distance + moved + x.abs() * ARITHMETIC;
        }
    }
}

/// Levels from 0 to `layout.largest` above a minimum that is never positive.
///
/// The search starts from the part's range, tries up to one level more or fewer across it, and
/// refits by least squares weighted by magnitude. The weighted error gives no useful limit here, so
/// this allows the refit a stated freedom instead: each end of the levels may move by one and a
/// half steps or a quarter of the range, whichever is less. The lighter end may move further, in
/// inverse proportion to its weight.
pub(super) fn affine(layout: &Layout, x: &[f64], bounds: &mut [f64]) {
    let outer = f64::from(layout.largest);
    let len = x.len() / layout.scale.fields.len();
    let codes = f64::from(layout.scale.largest_sub_scale());
    let parts = || x.chunks(len).map(|x| Ends::new(x, outer));
    let greatest_step = parts().map(|ends| ends.step).fold(0.0, f64::max);
    let greatest_min = parts().map(|ends| ends.low_drift - ends.low).fold(0.0, f64::max);
    let stored = |greatest: f64| greatest / codes / 2.0 + codes * f16_error(greatest / codes);
    let (step_error, min_error) = (stored(greatest_step), stored(greatest_min));
    for ((x, bounds), ends) in x.chunks(len).zip(bounds.chunks_mut(len)).zip(parts()) {
        let first = (ends.low + ends.low_drift + min_error).min(0.0);
        let last = ends.high - ends.high_drift - min_error - outer * step_error;
        for (bound, x) in bounds.iter_mut().zip(x) {
            let beyond = (first - x).max(x - last);
            *bound = ((ends.step + step_error) / 2.0).max(beyond) + x.abs() * ARITHMETIC;
        }
    }
}

/// The range that a part's levels start from, and how far the search may take them.
struct Ends {
    low: f64,
    high: f64,
    low_drift: f64,
    high_drift: f64,
    /// The largest distance between two levels.
    step: f64,
}

impl Ends {
    fn new(x: &[f64], outer: f64) -> Self {
        let (min, high) = extremes(x);
        let low = min.min(0.0);
        let freedom = (high - low) * (1.5 / outer).min(0.25);
        // A least-squares slope is a mean of the slopes between pairs, and elements on adjacent
        // levels are up to two steps apart, or two and a half at the clamped end.
        let step = 2.5 * (high - low) / outer;
        let drift = |end: f64| (freedom * high.max(-low) / end.abs()).min(high - low);
        let (low_drift, high_drift) = (drift(low), drift(high));
        Self { low, high, low_drift, high_drift, step }
    }
}

//! Bounds for the quantisers that search for each part's scale: the K formats and iq4_xs.
//!
//! The search confines a part's scale to an interval, which widens when the scale is stored as a
//! multiple of the block's. Elements then take their nearest level, so each is within half a step
//! of one, unless it lies beyond the shortest reach that the levels can have.

use super::{ARITHMETIC, extremes, f16_error, largest};
use crate::layout::Layout;

/// How far storing moves a part's scale, if the block's greatest scale gets code `codes` and a
/// code is off by at most `rounding`.
fn storage_error(greatest: f64, codes: f64, rounding: f64) -> f64 {
    let block_scale = greatest / codes;
    rounding * block_scale + codes * f16_error(block_scale)
}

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
    let stored = storage_error(greatest, layout.scale.largest_sub_scale().into(), 1.0);
    for (x, bounds) in x.chunks(len).zip(bounds.chunks_mut(len)) {
        let (low, high) = interval(x);
        let reach = inner * (low - stored).max(0.0);
        for (bound, x) in bounds.iter_mut().zip(x) {
            *bound = ((high + stored) * gap / 2.0).max(x.abs() - reach) + x.abs() * ARITHMETIC;
        }
    }
}

/// Levels from 0 to `layout.largest` above a minimum that is never positive.
///
/// The search starts from the part's range, tries up to one level more or fewer across it, and
/// refits by least squares weighted by magnitude. The weighted error gives no useful limit here, so
/// this allows the refit a stated freedom instead: each end of the levels may move by one and a
/// half steps, and by twice that if it carries less than half the weight of the other.
pub(super) fn affine(layout: &Layout, x: &[f64], bounds: &mut [f64]) {
    let outer = f64::from(layout.largest);
    let len = x.len() / layout.scale.fields.len();
    let codes = f64::from(layout.scale.largest_sub_scale());
    let parts = || x.chunks(len).map(|x| Ends::new(x, outer));
    let greatest_step = parts().map(|ends| ends.step).fold(0.0, f64::max);
    let greatest_min = parts().map(|ends| ends.low_drift - ends.low).fold(0.0, f64::max);
    let step_error = storage_error(greatest_step, codes, 0.5);
    let min_error = storage_error(greatest_min, codes, 0.5);
    for ((x, bounds), ends) in x.chunks(len).zip(bounds.chunks_mut(len)).zip(parts()) {
        let first = ends.low + ends.low_drift + min_error;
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
        let step = (high - low) / outer;
        let drift = |end: f64| step * if 2.0 * end.abs() < high.max(-low) { 3.0 } else { 1.5 };
        let (low_drift, high_drift) = (drift(low), drift(high));
        Self { low, high, low_drift, high_drift, step: step + (low_drift + high_drift) / outer }
    }
}

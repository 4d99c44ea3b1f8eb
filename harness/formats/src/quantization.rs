//! Bounds the error of storing values in a block format.
//!
//! A quantiser picks a scale and then the nearest level for each element. Formats differ in how
//! much freedom the first step has: `direct` covers those with a formula for the scale, and
//! `searched` those whose quantiser looks for a good one.

mod direct;
mod searched;

use opconform_backend::DType;

use crate::layout::Layout;

/// Covers a few f32 operations, each possibly a relaxed division, relative to their operands.
const ARITHMETIC: f64 = 1.0 / (1 << 20) as f64;

/// For whole blocks of `values`, bounds `|decode(quantise(x)) - x|` for any legitimate quantiser.
///
/// The bound is infinite in a block that is not finite or whose scale overflows. No op of ggml
/// quantises to the iq1, iq2 and iq3 formats; their bound is only the block's largest magnitude.
///
/// # Panics
/// If `dtype` is a plain type or the lengths disagree.
pub fn quantization_bounds(dtype: DType, values: &[f64], bounds: &mut [f64]) {
    assert!(values.len().is_multiple_of(dtype.block_len()), "whole blocks of {dtype}");
    assert_eq!(values.len(), bounds.len(), "a bound for each value");
    let layout = Layout::of(dtype);
    let outer = f64::from(layout.largest);
    let len = dtype.block_len();
    for (x, bounds) in values.chunks(len).zip(bounds.chunks_mut(len)) {
        if !x.iter().all(|x| x.is_finite()) {
            bounds.fill(f64::INFINITY);
            continue;
        }
        bounds.fill(0.0);
        match dtype {
            DType::Q1_0 => direct::signs(x, bounds),
            DType::Q2_0 | DType::TQ1_0 | DType::TQ2_0 => {
                direct::symmetric(1.0, f16_error, x, bounds)
            }
            DType::Q8_0 | DType::Q8_1 => direct::symmetric(127.0, f16_error, x, bounds),
            DType::Q8_K => direct::symmetric(127.0, f32_error, x, bounds),
            DType::Q4_0 | DType::Q5_0 => direct::lopsided(outer, x, bounds),
            DType::Q4_1 | DType::Q5_1 => direct::affine(outer, x, bounds),
            DType::IQ4_NL => direct::refitted(x, bounds),
            DType::MXFP4 => direct::exponent_scaled(x, bounds),
            DType::NVFP4 => direct::float_scaled(x, bounds),
            DType::Q3_K | DType::Q6_K => searched::signed(&layout, outer - 1.0, 1.0, x, bounds),
            DType::IQ4_XS => searched::signed(&layout, 113.0, 24.0, x, bounds),
            DType::Q2_K | DType::Q4_K | DType::Q5_K => searched::affine(&layout, x, bounds),
            _ => bounds.fill(largest(x)),
        }
    }
}

fn largest(x: &[f64]) -> f64 {
    x.iter().fold(0.0, |largest, x| x.abs().max(largest))
}

fn extremes(x: &[f64]) -> (f64, f64) {
    x.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(min, max), &x| (x.min(min), x.max(max)))
}

/// How far a scale computed in f32 and stored as f16 can be from `scale`.
fn f16_error(scale: f64) -> f64 {
    let scale = scale.abs();
    if scale * (1.0 + ARITHMETIC) >= 65520.0 {
        return f64::INFINITY;
    }
    let half_subnormal = 1.0 / f64::from(1 << 25);
    (scale / 2048.0).max(half_subnormal).min(scale) + scale * ARITHMETIC
}

/// The same for f32, where a scale too small to have a finite reciprocal becomes zero.
fn f32_error(scale: f64) -> f64 {
    if scale < f32::MIN_POSITIVE.into() { scale } else { scale * ARITHMETIC }
}

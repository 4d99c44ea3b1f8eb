//! Bounds for the quantisers that compute their scale by a formula.
//!
//! The bound is an element's distance to its nearest level, plus what rounding the scale moves that
//! level by. At a tie the other level is as near, so it doesn't matter how ties are broken. Where
//! the formula leaves a choice of scale, each choice raises the bounds in turn.

use super::{ARITHMETIC, extremes, f16_error, largest};
use crate::{
    RUN,
    levels::{FP4_LEVELS, IQ4_LEVELS},
    scales::{Coding, LARGEST_FLOAT_CODE},
};

/// Raises `bounds` to cover rounding `x` to multiples of `scale`, which is stored within `error`.
fn cover(
    (scale, error): (f64, f64),
    nearest: impl Fn(f64) -> f64,
    x: impl IntoIterator<Item = f64>,
    bounds: &mut [f64],
) {
    for (bound, x) in bounds.iter_mut().zip(x) {
        let level = if scale == 0.0 { 0.0 } else { nearest(x / scale) };
        let distance = (x - level * scale).abs();
        // The other level of a tie is twice the distance further on.
        let reach = level.abs() + if scale == 0.0 { 0.0 } else { 2.0 * distance / scale.abs() };
        let moved = if error.is_finite() { reach * error } else { error };
        *bound = bound.max(distance + moved + x.abs() * ARITHMETIC);
    }
}

fn between(lowest: f64, highest: f64) -> impl Fn(f64) -> f64 {
    // Adding 1.5 * 2^52 rounds to an integer without a call to the C library.
    move |x| x.clamp(lowest, highest) + 1.5 / f64::EPSILON - 1.5 / f64::EPSILON
}

fn among(levels: &[i8; 16]) -> impl Fn(f64) -> f64 {
    move |x| {
        let nearer = |a: f64, b: f64| if (b - x).abs() < (a - x).abs() { b } else { a };
        levels.iter().map(|&level| f64::from(level)).fold(f64::INFINITY, nearer)
    }
}

/// The elements of largest magnitude: both signs if they tie, since a quantiser may find either.
fn peaks(x: &[f64]) -> impl Iterator<Item = f64> {
    let (min, max) = extremes(x);
    [min, max].into_iter().filter(move |peak| peak.abs() == max.max(-min))
}

/// q1_0: each element becomes the mean magnitude with its own sign.
pub(super) fn signs(x: &[f64], bounds: &mut [f64]) {
    let mean = x.iter().map(|x| x.abs()).sum::<f64>() / x.len() as f64;
    let summation = mean * x.len() as f64 * f64::from(f32::EPSILON);
    for (bound, x) in bounds.iter_mut().zip(x) {
        *bound = (x.abs() - mean).abs() + f16_error(mean) + summation;
    }
}

/// The largest magnitude lands on level `outer`, and the levels run as far the other way.
pub(super) fn symmetric(outer: f64, error: fn(f64) -> f64, x: &[f64], bounds: &mut [f64]) {
    let scale = largest(x) / outer;
    cover((scale, error(scale)), between(-outer, outer), x.iter().copied(), bounds);
}

/// The peak lands on level `-outer`, and the other side is clamped one level sooner.
pub(super) fn lopsided(outer: f64, x: &[f64], bounds: &mut [f64]) {
    for scale in peaks(x).map(|peak| peak / -outer) {
        cover((scale, f16_error(scale)), between(-outer, outer - 1.0), x.iter().copied(), bounds);
    }
}

/// The minimum is stored, and the maximum lands on level `outer`.
pub(super) fn affine(outer: f64, x: &[f64], bounds: &mut [f64]) {
    let (min, max) = extremes(x);
    let scale = (max - min) / outer;
    cover((scale, f16_error(scale)), between(0.0, outer), x.iter().map(|x| x - min), bounds);
    bounds.iter_mut().for_each(|bound| *bound += f16_error(min));
}

/// iq4_nl: the peak lands on the lowest level, and the scale is then refitted to the chosen levels
/// by least squares with weights x².
pub(super) fn refitted(x: &[f64], bounds: &mut [f64]) {
    let nearest = among(&IQ4_LEVELS);
    for scale in peaks(x).filter(|&peak| peak != 0.0).map(|peak| peak / f64::from(IQ4_LEVELS[0])) {
        // The fit moves the scale by sum(w level residual) / sum(w level²). Take each term at its
        // worst over the two levels of a tie.
        let (mut pull, mut stiffness) = (0.0, 0.0);
        for x in x.iter().map(|x| x / scale) {
            let level = nearest(x);
            let residual = (x - level).abs();
            pull += x * x * (x.abs() + residual) * residual;
            stiffness += x * x * (x.abs() - residual).max(0.0).powi(2);
        }
        let shift = scale.abs() * (pull / stiffness + 4.0 * ARITHMETIC);
        let error = shift + f16_error(scale.abs() + shift);
        cover((scale, error), &nearest, x.iter().copied(), bounds);
    }
}

/// mxfp4: the scale is the power of two that puts the largest magnitude between levels 8 and 16.
pub(super) fn exponent_scaled(x: &[f64], bounds: &mut [f64]) {
    let largest = largest(x);
    // An f32 logarithm, which can be over 100, may cross an integer near a power of two.
    for nudge in [-32.0 * ARITHMETIC, 32.0 * ARITHMETIC] {
        let scale = f64::from_bits((largest * (1.0 + nudge)).to_bits() >> 52 << 52) / 8.0;
        let scale = if scale < f32::MIN_POSITIVE.into() { 0.0 } else { scale };
        cover((scale, 0.0), among(&FP4_LEVELS), x.iter().copied(), bounds);
    }
}

/// nvfp4: each run's scale is an 8-bit float next to the one that puts its peak on level 12.
pub(super) fn float_scaled(x: &[f64], bounds: &mut [f64]) {
    /// From here up, ggml's conversion may go straight to the largest code.
    const SATURATES: u8 = 0x77;
    let scale = |code: u8| f64::from(Coding::Float.value(code));
    for (x, bounds) in x.chunks(RUN).zip(bounds.chunks_mut(RUN)) {
        let ideal = largest(x) / 12.0;
        let below = (1..LARGEST_FLOAT_CODE).take_while(|&code| scale(code) <= ideal).count() as u8;
        let saturated = (below >= SATURATES).then_some(LARGEST_FLOAT_CODE);
        for code in [below, below + 1].into_iter().chain(saturated) {
            cover((scale(code), 0.0), among(&FP4_LEVELS), x.iter().copied(), bounds);
        }
    }
}

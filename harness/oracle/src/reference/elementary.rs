//! `exp` and `tanh` in f64 without a branch or a call, so that loops over them vectorise.

use std::f64::consts::LOG2_E;

/// Adding this rounds to an integer, and leaves that integer in the low bits.
pub(super) const ROUNDER: f64 = 1.5 / f64::EPSILON;
/// ln 2, split so that a small integer times the first part is exact.
const LN_2: [f64; 2] = [0.693_145_751_953_125, 1.428_606_820_309_417_3e-6];
/// 1 / n! for n from 1 to 12.
const SERIES: [f64; 12] = {
    let (mut terms, mut n) = ([1.0; 12], 1);
    while n < terms.len() {
        terms[n] = terms[n - 1] / (n + 1) as f64;
        n += 1;
    }
    terms
};

/// A power of two s and a fraction f with e^x = s (1 + f), for |x| up to 700.
#[inline(always)]
fn split_exp(x: f64) -> (f64, f64) {
    let shifted = x * LOG2_E + ROUNDER;
    let power = shifted - ROUNDER;
    let r = (x - power * LN_2[0]) - power * LN_2[1];
    let (r2, c) = (r * r, SERIES);
    let (r4, pair) = (r2 * r2, |n: usize| c[n] + c[n + 1] * r);
    let four = |n: usize| pair(n) + pair(n + 2) * r2;
    let scale = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    (scale, r * (four(0) + (four(4) + four(8) * r4) * r4))
}

/// e to the `x`, for |x| up to 700.
#[inline(always)]
pub(super) fn exp(x: f64) -> f64 {
    let (scale, fraction) = split_exp(x);
    scale + scale * fraction
}

/// The hyperbolic tangent.
#[inline(always)]
pub(super) fn tanh(x: f64) -> f64 {
    // Past 20 the result is 1 to the precision of f64.
    let (scale, fraction) = split_exp(2.0 * x.abs().clamp(0.0, 20.0));
    let exp_m1 = (scale - 1.0) + scale * fraction;
    (exp_m1 / (exp_m1 + 2.0)).copysign(x)
}

#[cfg(test)]
mod tests {
    use opconform_formats::rng::SeedableRng;

    use super::*;
    use crate::fill::draw;

    #[test]
    fn they_agree_with_the_standard_library() {
        let mut rng = draw::Rng::seed_from_u64(1);
        for _ in 0..100_000 {
            let x = draw::wide(&mut rng, -12, 8).clamp(-700.0, 700.0);
            assert!((exp(x) / x.exp() - 1.0).abs() < 2e-15, "exp {x}");
            assert!((tanh(x) / x.tanh() - 1.0).abs() < 2e-15, "tanh {x}");
        }
        assert_eq!([exp(0.0), tanh(1e-300), tanh(f64::NEG_INFINITY)], [1.0, 1e-300, -1.0]);
        assert!(exp(f64::NAN).is_nan() && tanh(f64::NAN).is_nan());
    }
}

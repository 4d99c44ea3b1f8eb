//! Single random values, the same on every machine.

pub use opconform_formats::Rng;
use opconform_formats::rng::Rng as _;

use crate::simd;

/// Replaces each of `values` with a draw. That vectorises if each takes equally many from `rng`.
pub fn each(rng: &mut Rng, values: &mut [f64], draw: impl Fn(&mut Rng) -> f64) {
    let start = rng.clone();
    *rng = simd::vectorized(
        values,
        #[inline(always)]
        |values| {
            let mut local = start.clone();
            for value in values {
                *value = draw(&mut local);
            }
            local
        },
    );
}

/// 2 to the power `exponent`.
#[inline]
pub fn pow2(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// Uniform in `0..count`.
#[inline]
pub fn below(rng: &mut Rng, count: usize) -> usize {
    let bits = rng.next_u64();
    // Vectors have no wider product, and 32 random bits are plenty for a small count.
    if count <= 1 << 20 {
        return (((bits >> 32) * u64::from(count as u32)) >> 32) as usize;
    }
    ((u128::from(bits) * count as u128) >> 64) as usize
}

/// True once in `count` times.
#[inline]
pub fn one_in(rng: &mut Rng, count: usize) -> bool {
    below(rng, count) == 0
}

/// -1 or 1.
#[inline]
pub fn sign(rng: &mut Rng) -> f64 {
    integer(rng, 0, 1) * 2.0 - 1.0
}

/// An integer in `low..=high`.
#[inline]
pub fn integer(rng: &mut Rng, low: i64, high: i64) -> f64 {
    low.wrapping_add(below(rng, (high.abs_diff(low) as usize).saturating_add(1)) as i64) as f64
}

/// One of `values`.
pub fn pick<T: Copy>(rng: &mut Rng, values: &[T]) -> T {
    values[below(rng, values.len())]
}

/// Uniform between `low` and `high`.
#[inline]
pub fn uniform(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * (f64::from_bits(1f64.to_bits() | rng.next_u64() >> 12) - 1.0)
}

/// Roughly normal, with deviation 1: the sum of four uniform values, so it ends at ±3.46.
#[inline]
pub fn normal(rng: &mut Rng) -> f64 {
    const TO_UNIT_DEVIATION: f64 = 1.732_050_807_568_877_2 / 65_536.0;
    let bits = rng.next_u64();
    let pairs = (bits & 0xffff_0000_ffff) + ((bits >> 16) & 0xffff_0000_ffff);
    let sum = (pairs as u32 + (pairs >> 32) as u32) as i32;
    (f64::from(sum) - 131_070.5) * TO_UNIT_DEVIATION
}

/// Either sign, with a binary exponent uniform in `low..=high` and a random mantissa.
#[inline]
pub fn wide(rng: &mut Rng, low: i32, high: i32) -> f64 {
    // The mantissa stops short of 2, which would round up to infinity at the top exponent.
    sign(rng) * uniform(rng, 1.0, 1.99) * pow2(integer(rng, low.into(), high.into()) as i32)
}

/// A position in a row of `len` for row `number`: first the last one, then the first, then a walk
/// that visits every lane and every sub-group.
pub fn moving_position(rng: &mut Rng, number: usize, len: usize) -> usize {
    match number % 4 {
        _ if number == 0 && one_in(rng, 2) => len - 1,
        1 => number / 4 % len,
        2 => len - 1 - number / 4 % len,
        _ => below(rng, len),
    }
}

/// Puts `values` in a random order.
pub fn shuffle<T>(rng: &mut Rng, values: &mut [T]) {
    for last in (1..values.len()).rev() {
        values.swap(last, below(rng, last + 1));
    }
}

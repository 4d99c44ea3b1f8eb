//! Float conversions without branches, so that loops over them vectorise.

/// 2^112, the ratio between the exponent biases of `f32` and half.
const BIAS_RATIO: f32 = f32::from_bits((127 + 112) << 23);
const EXPONENT: u32 = 0x7f80_0000;

#[inline(always)]
pub(super) fn half_to_float(half: u32) -> f32 {
    let magnitude = half & 0x7fff;
    let normal = (magnitude << 13) + (112 << 23);
    // Subnormals go through an integer, since multiplying a subnormal is slow on some CPUs.
    let subnormal = (magnitude as i32 as f32 * (1.0 / (1 << 24) as f32)).to_bits();
    let finite = if magnitude < 0x400 { subnormal } else { normal };
    let bits = if magnitude >= 0x7c00 { normal | EXPONENT } else { finite };
    f32::from_bits(bits | (half & 0x8000) << 16)
}

/// Rounds to nearest even.
#[inline(always)]
pub(super) fn float_to_half(float: f32) -> u32 {
    let magnitude = float.to_bits() & 0x7fff_ffff;
    // The last place of 0.5 is that of a subnormal half, so the addition does the rounding.
    let subnormal = (f32::from_bits(magnitude) + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let rebiased = magnitude.wrapping_sub(BIAS_RATIO.to_bits() - 1f32.to_bits());
    let normal = (rebiased.wrapping_add(0xfff + (magnitude >> 13 & 1)) >> 13).min(0x7c00);
    let number = if magnitude < 113 << 23 { subnormal } else { normal };
    let half = if magnitude > EXPONENT { 0x7e00 | magnitude >> 13 & 0x1ff } else { number };
    half | float.to_bits() >> 16 & 0x8000
}

/// Rounds to the neighbour whose last bit is set, so that rounding again, to half, is exact.
#[inline(always)]
pub(super) fn round_to_odd(double: f64) -> f32 {
    let nearest = double as f32;
    let error = f64::from(nearest).abs() - double.abs();
    let truncated = nearest.to_bits() - u32::from(error > 0.0);
    f32::from_bits(truncated | u32::from(error.abs() > 0.0))
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;

    #[test]
    fn every_half_and_every_tie_converts_like_the_half_crate() {
        for bits in (0..=u16::MAX).filter(|&bits| !f16::from_bits(bits).is_nan()) {
            let float = f16::from_bits(bits).to_f32();
            assert_eq!(half_to_float(bits.into()).to_bits(), float.to_bits());
            let tie = f32::midpoint(float, f16::from_bits(bits + 1).to_f32());
            for x in [float, tie, tie.next_up(), tie.next_down(), float * 3.3] {
                assert!(x.is_nan() || float_to_half(x) == f16::from_f32(x).to_bits().into(), "{x}");
            }
        }
        assert!(half_to_float(float_to_half(f32::NAN)).is_nan());
    }

    #[test]
    fn a_double_just_past_a_tie_is_rounded_once() {
        assert_eq!(
            float_to_half(round_to_odd(2049.0 + 1e-9)),
            f16::from_f32(2050.0).to_bits().into()
        );
    }
}

//! The plain types, with `half` as the independent implementation of the 16-bit floats.

use half::{bf16, f16};
use opconform_backend::DType;
use opconform_formats::{encode, round};

use crate::{assert_decodes_to, decoded, same};

fn stored(dtype: DType, values: &[f64]) -> Vec<f64> {
    let mut bytes = vec![0; dtype.bytes(values.len())];
    encode(dtype, values, &mut bytes);
    let loaded = decoded(dtype, &bytes);
    for (&value, &loaded) in values.iter().zip(&loaded) {
        assert!(same(round(dtype, value), loaded), "rounding {value:e} to {dtype}");
    }
    loaded
}

#[test]
fn every_16_bit_code_decodes() {
    let bytes: Vec<_> = (0..=u16::MAX).flat_map(u16::to_le_bytes).collect();
    let all = |widen: fn(u16) -> f32| (0..=u16::MAX).map(widen).collect::<Vec<_>>();
    assert_decodes_to(DType::F16, &bytes, &all(|bits| f16::from_bits(bits).to_f32()));
    assert_decodes_to(DType::BF16, &bytes, &all(|bits| bf16::from_bits(bits).to_f32()));
}

#[test]
fn every_16_bit_tie_and_its_neighbours_round_to_nearest_even() {
    // Ties have at most 12 significant bits, so their f32 ends in 12 zeros.
    let near_ties = (0..1u32 << 20).flat_map(|high| [0, 1, 0xfff].map(|low| high << 12 | low));
    let values: Vec<f64> = near_ties.map(|bits| f32::from_bits(bits).into()).collect();
    for (&value, got) in values.iter().zip(stored(DType::F16, &values)) {
        assert!(same(got, f16::from_f32(value as f32).to_f64()), "f16 of {value:e}");
    }
    for (&value, got) in values.iter().zip(stored(DType::BF16, &values)) {
        assert!(same(got, bf16::from_f32(value as f32).to_f64()), "bf16 of {value:e}");
    }
}

#[test]
fn floats_round_through_f32() {
    let just_past_a_tie = 1.0 + 1.0 / 2048.0 + 1e-12;
    assert_eq!(stored(DType::F16, &[just_past_a_tie]), [1.0]);
    assert_eq!(stored(DType::F32, &[0.1, 1e39]), [0.1f32.into(), f64::INFINITY]);
    assert_eq!(stored(DType::F64, &[0.1, 1e300]), [0.1, 1e300]);
}

#[test]
fn integers_truncate_and_saturate() {
    let values = [-1.9, 2.9, 1e30, -1e30, f64::NAN];
    for (dtype, limit) in [(DType::I8, 128.0), (DType::I16, 32768.0), (DType::I32, 2147483648.0)] {
        assert_eq!(stored(dtype, &values), [-1.0, 2.0, limit - 1.0, -limit, 0.0]);
    }
    assert_eq!(stored(DType::I32, &[16_777_217.0]), [16_777_217.0]);
    assert_eq!(stored(DType::I64, &[-1e15 - 1.5, -1e30]), [-1e15 - 1.0, i64::MIN as f64]);
}

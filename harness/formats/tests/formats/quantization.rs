//! The bounds on quantisation are tight. `ggml` checks that real quantisers meet them.

use opconform_backend::DType::{self, *};
use opconform_formats::{BlockStyle, quantization_bounds};

use crate::{blocks, decoded, rms};

pub fn bounds_of(dtype: DType, values: &[f64]) -> Vec<f64> {
    let mut bounds = vec![f64::NAN; values.len()];
    quantization_bounds(dtype, values, &mut bounds);
    bounds
}

#[test]
fn bounds_are_a_small_share_of_the_values() {
    let values = decoded(Q8_K, &blocks(Q8_K, BlockStyle::Realistic, 1 << 14));
    let shares = [
        (Q8_0, 0.006),
        (Q5_0, 0.04),
        (Q5_1, 0.04),
        (Q4_0, 0.08),
        (Q4_1, 0.08),
        (IQ4_NL, 0.15),
        (MXFP4, 0.2),
        (NVFP4, 0.2),
        (Q6_K, 0.08),
        (Q5_K, 0.2),
        (Q4_K, 0.35),
        (IQ4_XS, 0.4),
        (Q3_K, 0.65),
    ];
    for (dtype, share) in shares {
        let got = rms(bounds_of(dtype, &values).into_iter()) / rms(values.iter().copied());
        assert!(got < share, "{dtype}: the bounds are {got} of the values");
    }
}

#[test]
fn even_two_bit_bounds_reject_a_zeroed_block() {
    let values = decoded(Q8_K, &blocks(Q8_K, BlockStyle::Realistic, 1 << 14));
    for dtype in [Q2_K, Q2_0, Q1_0, TQ1_0, TQ2_0] {
        let bounds = bounds_of(dtype, &values);
        for (x, bounds) in values.chunks(dtype.block_len()).zip(bounds.chunks(dtype.block_len())) {
            assert!(x.iter().zip(bounds).any(|(x, &bound)| x.abs() > bound), "{dtype}");
        }
    }
}

#[test]
fn only_the_clamped_side_of_q4_0_may_be_a_step_off() {
    let mut values = [0.25; 32];
    values[..3].copy_from_slice(&[-8.0, 7.9, -7.9]);
    let bounds = bounds_of(Q4_0, &values);
    for (bound, expected) in bounds.iter().zip([0.0, 0.9, 0.1, 0.25]) {
        assert!((expected..expected + 0.005).contains(bound), "{bound} for {expected}");
    }
}

#[test]
fn a_block_that_cannot_be_stored_is_unbounded_and_spares_its_neighbour() {
    for spoiler in [f64::NAN, f64::INFINITY, 1e7] {
        let mut values = [1.0; 64];
        values[0] = spoiler;
        let bounds = bounds_of(Q8_0, &values);
        assert!(bounds[..32].iter().all(|bound| bound.is_infinite()));
        assert!(bounds[32..].iter().all(|&bound| bound < 1e-3));
    }
}

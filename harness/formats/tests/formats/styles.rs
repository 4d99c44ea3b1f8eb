//! What each style of random blocks promises.

use std::collections::HashSet;

use opconform_backend::DType;
use opconform_formats::{BlockStyle, EXACT_GRID, RUN, exact_steps, offsets, round};

use crate::{blocks, decoded, quantized, rms};

const LEN: usize = 1 << 17;

fn offsets_of(dtype: DType, bytes: &[u8]) -> Vec<f64> {
    let mut out = vec![f64::NAN; bytes.len() / dtype.block_bytes() * dtype.block_len() / RUN];
    offsets(dtype, bytes, &mut out);
    out
}

#[test]
fn realistic_values_have_an_rms_near_one() {
    for dtype in quantized() {
        let rms = rms(decoded(dtype, &blocks(dtype, BlockStyle::Realistic, LEN)).into_iter());
        assert!((0.5..2.0).contains(&rms), "{dtype} has an RMS of {rms}");
    }
}

#[test]
fn exact_blocks_lie_on_the_grid_and_reach_their_stated_size() {
    for dtype in quantized() {
        let bytes = blocks(dtype, BlockStyle::Exact, LEN);
        let offsets = offsets_of(dtype, &bytes);
        let mut largest = 0.0f64;
        for (i, value) in decoded(dtype, &bytes).into_iter().enumerate() {
            let offset = offsets[i / RUN];
            for x in [value, offset, value + offset, value - offset] {
                assert_eq!((x / EXACT_GRID).fract(), 0.0, "{dtype}: {x} is off the grid");
                assert_eq!(round(DType::F16, x), x, "{dtype}");
            }
            largest = largest.max((value.abs() + 2.0 * offset) / EXACT_GRID);
        }
        assert_eq!(largest as usize, exact_steps(dtype), "{dtype}");
        assert!(largest <= 1024.0);
    }
}

#[test]
fn dyadic_values_have_short_mantissas_and_more_variety_than_exact_ones() {
    for dtype in quantized() {
        let distinct = |style| -> HashSet<_> {
            decoded(dtype, &blocks(dtype, style, LEN)).iter().map(|x| x.to_bits()).collect()
        };
        let values = distinct(BlockStyle::Dyadic);
        assert!(values.iter().all(|bits| bits.trailing_zeros() >= 52 - 12), "{dtype}");
        if matches!(dtype, DType::Q4_K | DType::Q6_K | DType::IQ2_XS | DType::NVFP4) {
            assert!(values.len() > 4 * distinct(BlockStyle::Exact).len(), "{dtype}");
        }
    }
}

#[test]
fn extreme_values_are_finite_and_both_tiny_and_huge() {
    for dtype in quantized() {
        let values = decoded(dtype, &blocks(dtype, BlockStyle::Extreme, LEN));
        assert!(values.iter().all(|x| x.is_finite()), "{dtype}");
        assert!(values.iter().any(|&x| x != 0.0 && x.abs() < 1e-3), "{dtype}");
        assert!(values.iter().any(|x| x.abs() > 2e3), "{dtype}");
    }
}

#[test]
fn an_offset_is_the_magnitude_that_code_zero_decodes_to() {
    use DType::*;
    let codes = [
        (Q1_0, 2..18),
        (Q2_0, 2..18),
        (Q4_0, 2..18),
        (Q4_1, 4..20),
        (Q5_0, 2..22),
        (Q5_1, 4..24),
        (Q8_0, 2..34),
        (Q2_K, 16..80),
        (Q3_K, 0..96),
        (Q4_K, 16..144),
        (Q5_K, 16..176),
        (Q6_K, 0..192),
        (TQ1_0, 0..52),
        (TQ2_0, 0..64),
        (MXFP4, 1..17),
    ];
    for (dtype, codes) in codes {
        let mut bytes = blocks(dtype, BlockStyle::Realistic, 1024);
        let offsets = offsets_of(dtype, &bytes);
        bytes.chunks_mut(dtype.block_bytes()).for_each(|block| block[codes.clone()].fill(0));
        let firsts: Vec<_> = decoded(dtype, &bytes).iter().step_by(RUN).map(|x| x.abs()).collect();
        assert_eq!(offsets, firsts, "{dtype}");
    }
}

#[test]
fn ternary_blocks_hold_three_values() {
    for dtype in [DType::TQ1_0, DType::TQ2_0] {
        for block in decoded(dtype, &blocks(dtype, BlockStyle::Realistic, 4096)).chunks(256) {
            assert_eq!(block.iter().map(|x| x.to_bits()).collect::<HashSet<_>>().len(), 3);
        }
    }
}

//! Turns stored bytes into values.

use multiversion::multiversion;
use opconform_backend::DType;

use crate::{layout::Layout, plain, scales::Factor};

/// Adjacent elements that share their scale and minimum in every block format.
pub const RUN: usize = 16;

/// Elements unpacked at a time: a whole number of blocks of every format.
const BATCH: usize = 256;

/// Decodes packed blocks, at any alignment. A quantised value has exactly the bits of ggml's f32.
///
/// # Panics
/// If the lengths disagree.
pub fn decode(dtype: DType, bytes: &[u8], out: &mut [f64]) {
    assert!(out.len().is_multiple_of(dtype.block_len()), "whole blocks of {dtype}");
    assert_eq!(bytes.len(), dtype.bytes(out.len()), "bytes for {dtype} values");
    if dtype.is_quantized() {
        decode_blocks(dtype, bytes, out);
    } else {
        plain::decode(dtype, bytes, out);
    }
}

/// For each [`RUN`] of quantised elements, the magnitude of the constant that a kernel may leave
/// out of the levels and apply through the sum of the activations. Zero if the format has none.
///
/// # Panics
/// If `dtype` is a plain type or the lengths disagree.
pub fn offsets(dtype: DType, bytes: &[u8], out: &mut [f64]) {
    assert_eq!(bytes.len(), dtype.bytes(out.len() * RUN), "bytes for runs of {dtype}");
    let layout = Layout::of(dtype);
    let (factor, multiple) = match layout.min {
        Some(min) => (min, 1.0),
        None if layout.bias == 0 => return out.fill(0.0),
        None => (layout.scale, f64::from(layout.bias)),
    };
    let mut factors = [0.0; BATCH / RUN];
    for (batch, out) in bytes.chunks(dtype.bytes(BATCH)).zip(out.chunks_mut(BATCH / RUN)) {
        read_factors(dtype, &factor, batch, &mut factors);
        for (offset, factor) in out.iter_mut().zip(factors) {
            *offset = f64::from(factor.abs()) * multiple;
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl+bmi2", "x86_64+avx2+bmi2"))]
fn decode_blocks(dtype: DType, bytes: &[u8], out: &mut [f64]) {
    let layout = Layout::of(dtype);
    let (block_len, block_bytes) = (dtype.block_len(), dtype.block_bytes());
    let mut levels = [0; BATCH];
    let (mut scales, mut mins) = ([0.0; BATCH / RUN], [0.0; BATCH / RUN]);
    for (batch, out) in bytes.chunks(dtype.bytes(BATCH)).zip(out.chunks_mut(BATCH)) {
        for (i, block) in batch.chunks(block_bytes).enumerate() {
            (layout.unpack)(block, &mut levels[i * block_len..][..block_len]);
        }
        read_factors(dtype, &layout.scale, batch, &mut scales);
        if let Some(min) = &layout.min {
            read_factors(dtype, min, batch, &mut mins);
        }
        let runs = out.as_chunks_mut::<RUN>().0.iter_mut().zip(levels.as_chunks::<RUN>().0);
        for ((values, levels), (scale, min)) in runs.zip(scales.iter().zip(&mins)) {
            // Where there is a minimum the product is exact, so a fused multiply-add gives the same.
            *values = levels.map(|level| f64::from(scale * f32::from(level) - min));
            // Keeps the compiler from vectorising across runs, with gathers, rather than within one.
            std::hint::black_box(());
        }
    }
}

#[inline(always)]
fn read_factors(dtype: DType, factor: &Factor, batch: &[u8], runs: &mut [f32]) {
    let block_runs = dtype.block_len() / RUN;
    for (i, block) in batch.chunks(dtype.block_bytes()).enumerate() {
        factor.read(block, &mut runs[i * block_runs..][..block_runs]);
    }
}

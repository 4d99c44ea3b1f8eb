//! Tests of the formats against golden vectors, `half`, ggml itself and their own promises.

#![expect(clippy::unwrap_used, reason = "a test's helpers may panic too")]

mod ggml;
mod golden;
mod plain;
mod quantization;
mod styles;

use opconform_backend::DType;
use opconform_formats::{BlockStyle, Rng, decode, random_blocks, rng::SeedableRng};

fn quantized() -> impl Iterator<Item = DType> {
    DType::ALL.iter().copied().filter(|dtype| dtype.is_quantized())
}

fn blocks(dtype: DType, style: BlockStyle, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; dtype.bytes(len)];
    random_blocks(dtype, style, &mut Rng::seed_from_u64(1), &mut bytes);
    bytes
}

fn decoded(dtype: DType, bytes: &[u8]) -> Vec<f64> {
    let mut values = vec![0.0; bytes.len() / dtype.block_bytes() * dtype.block_len()];
    decode(dtype, bytes, &mut values);
    values
}

/// Equal to the bit, but for the payload of a NaN.
fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

fn assert_decodes_to(dtype: DType, bytes: &[u8], expected: &[f32]) {
    let values = decoded(dtype, bytes);
    assert_eq!(values.len(), expected.len());
    for (i, (&value, &expected)) in values.iter().zip(expected).enumerate() {
        assert!(same(value, expected.into()), "{dtype}[{i}] is {value:e}, not {expected:e}");
    }
}

fn rms(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let len = values.len() as f64;
    (values.map(|x| x * x).sum::<f64>() / len).sqrt()
}

//! The legitimate ways to sum and to take a dot product, in real f32 and f16 arithmetic.

use half::{bf16, f16};
use opconform_backend::{Activations, DType, Format, Precision};
use opconform_formats::RUN;

/// An order of summation.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    Forward,
    Backward,
    /// Each of 16 lanes takes every 16th term, as a sub-group does.
    Lanes,
    Pairwise,
}

/// Arithmetic that takes every freedom of `precision`.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    pub precision: Precision,
    pub order: Order,
    /// Whether a product is added without being rounded first.
    pub fused: bool,
}

pub fn narrow(format: Format, x: f32) -> f32 {
    match format {
        Format::F32 => x,
        Format::Tf32 => f32::from_bits(x.to_bits() >> 13 << 13),
        Format::F16 => f16::from_f32(x).to_f32(),
        Format::Bf16 => bf16::from_f32(x).to_f32(),
    }
}

impl Arithmetic {
    pub const fn plain(precision: Precision) -> Self {
        Self { precision, order: Order::Forward, fused: false }
    }

    pub fn flush(self, x: f32) -> f32 {
        if self.precision.flush_to_zero && x.is_subnormal() { 0.0f32.copysign(x) } else { x }
    }

    /// The sum of the pairs' products.
    pub fn sum(self, pairs: &[(f32, f32)], accumulator: Format) -> f32 {
        let held = |x: f32| self.flush(narrow(accumulator, x));
        let step = |sum: f32, &(a, b): &(f32, f32)| {
            held(if self.fused { a.mul_add(b, sum) } else { sum + held(a * b) })
        };
        match self.order {
            Order::Backward => pairs.iter().rev().fold(0.0, step),
            Order::Lanes => (0..16)
                .map(|lane| pairs.iter().skip(lane).step_by(16).fold(0.0, step))
                .fold(0.0, |sum, lane| held(sum + lane)),
            Order::Pairwise if pairs.len() > 2 => {
                let (first, second) = pairs.split_at(pairs.len() / 2);
                held(self.sum(first, accumulator) + self.sum(second, accumulator))
            }
            Order::Forward | Order::Pairwise => pairs.iter().fold(0.0, step),
        }
    }

    /// The pairs whose products add up to the dot product of weights of `dtype` and activations.
    pub fn terms(self, dtype: DType, w: &[f32], offsets: &[f32], b: &[f32]) -> Vec<(f32, f32)> {
        let precision = self.precision;
        let format = match dtype {
            DType::F32 => precision.f32_products,
            DType::F16 if precision.narrow_activations => Format::F16,
            DType::BF16 if precision.narrow_activations => Format::Bf16,
            DType::F16 | DType::BF16 => Format::F32,
            _ => match precision.quantized_activations {
                Activations::F32 => Format::F32,
                Activations::F16 => Format::F16,
                Activations::Q8K if dtype.block_len() == 256 => return eight_bit_256(w, b),
                Activations::Q8 | Activations::Q8K => return eight_bit_32(w, offsets, b),
            },
        };
        w.iter().zip(b).map(|(&w, &b)| (narrow(format, w), narrow(format, b))).collect()
    }
}

/// The step of a block of activations, and the exact sum of the weights times its levels.
fn integer_dot(w: impl Iterator<Item = f64>, b: &[f32]) -> (f32, f32) {
    let step = b.iter().fold(0.0, |largest, b| b.abs().max(largest)) / 127.0;
    let level = |b: f32| if step == 0.0 { 0.0 } else { f64::from((b / step).round()) };
    (step, w.zip(b).map(|(w, &b)| w * level(b)).sum::<f64>() as f32)
}

/// As with q8_K: one f32 step for 256 activations.
fn eight_bit_256(w: &[f32], b: &[f32]) -> Vec<(f32, f32)> {
    let blocks = w.chunks(256).zip(b.chunks(256));
    blocks.map(|(w, b)| integer_dot(w.iter().map(|&w| w.into()), b)).collect()
}

/// As with q8_1 on a GPU: an f16 step for 32 activations, and the weights' offset applied through
/// the f16 sum of the activations as they were before quantising.
fn eight_bit_32(w: &[f32], offsets: &[f32], b: &[f32]) -> Vec<(f32, f32)> {
    let blocks = w.chunks(32).zip(b.chunks(32)).zip(offsets.chunks(32 / RUN));
    let term = blocks.map(|((w, b), offsets)| {
        let offset = offsets[0].min(offsets[1]);
        let (step, dot) = integer_dot(w.iter().map(|&w| f64::from(w) + f64::from(offset)), b);
        let sum = narrow(Format::F16, b.iter().sum());
        (narrow(Format::F16, step) * dot - offset * sum, 1.0)
    });
    term.collect()
}

//! Matrix products, and the bound on each dot product in them.
//!
//! The values come from an f64 GEMM. The bound comes from the data, not from the name of the fill:
//! whatever the backend's formats hold exactly costs nothing, so constructed inputs get a bound of
//! zero or of a fraction of their grid step. Otherwise it is the worst case, or on activations of
//! mixed signs the statistical bound if that is smaller.

use std::hint::select_unpredictable as select;

use bytemuck::{Pod, Zeroable};
use opconform_backend::{Activations as Coarsest, DType, Format, Precision, Shape};
use opconform_formats::{RUN, offsets, round};

use super::{
    Approx, Operand, Rounding, UNIT, approx::common_grid, elementary::ROUNDER, matrix, norms::Norms,
};
use crate::{
    simd::{self, Columns, larger},
    strided::{element_index, position},
};

/// Standard deviations in the statistical bound. Each deviation takes a rounding's largest error
/// for its RMS, which is 1.7 times too high, so this is about 10 true ones.
pub(crate) const DEVIATIONS: f64 = 6.0;

/// What a backend may do in the products of one call.
#[derive(Clone, Debug)]
pub struct Product {
    /// The format in which weights may be decoded or held.
    weights: Rounding,
    /// The roundings on the way there: sub-scale, scale and offset for a quantised weight.
    weight_roundings: f64,
    /// The format to which activations may be rounded.
    activations: Rounding,
    /// The lengths of the blocks in which activations may be quantised to 8 bits.
    blocks: &'static [usize],
    accumulator: Rounding,
}

/// Rows of weights.
pub struct Weights {
    values: Vec<f64>,
    rows: Columns<{ size_of::<WeightRow>() / size_of::<f64>() }>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct WeightRow {
    /// Of |value| + |offset|, which bounds the value both with and without its offset.
    size: Norms,
    largest_offset: f64,
    /// The errors that earlier ops left.
    inherited: Norms,
    grid: f64,
    /// The relative and the absolute error of decoding.
    decoding: [f64; 2],
    /// The largest weight that one unit of a truncated integer sum stands for.
    truncated_unit: f64,
}

/// Rows of activations, each of which gives one column of the result.
pub struct Activations {
    values: Vec<f64>,
    rows: Vec<ActivationRow>,
}

#[derive(Clone, Copy)]
struct ActivationRow {
    size: Norms,
    /// The errors of rounding or quantising.
    rounding: Norms,
    inherited: Norms,
    grid: f64,
    terms: f64,
    /// The sum of the steps of its 8-bit blocks.
    steps: f64,
    /// Whether the signs are mixed, so that rounding errors cancel as in a random walk.
    balanced: bool,
}

/// The dot products of one row of activations with each row of weights.
pub struct Dots<'a> {
    /// Their exact values.
    pub values: &'a [f64],
    /// The bound on each one's error.
    pub errors: &'a [f64],
    /// An upper estimate of each error's standard deviation, or infinity where it has none.
    pub deviations: &'a [f64],
}

impl Dots<'_> {
    /// Each value with its bound.
    pub fn bounded(&self) -> Vec<Approx> {
        self.values
            .iter()
            .zip(self.errors)
            .map(|(&value, &error)| Approx { value, error })
            .collect()
    }
}

/// The norms of the errors that earlier ops left in a row.
fn inherited(operand: &Operand, index: Shape) -> Norms {
    match operand.is_stored() {
        true => Norms::default(),
        false => Norms::of_each(&operand.row(index), |x| x.error),
    }
}

/// The sub-scales of these types are fractions. CUDA applies them to the integer sum of each 32
/// terms, and drops what is less than one unit: the block's f16 scale times the activations' step.
fn truncated_unit(operand: &Operand, index: Shape) -> f64 {
    let dtype = operand.dtype;
    if !matches!(dtype, DType::IQ2_XXS | DType::IQ2_XS | DType::IQ2_S | DType::IQ3_XXS) {
        return 0.0;
    }
    let bytes = operand.bytes(index, operand.ne[0]).unwrap_or_default();
    let scale = |block: &[u8]| half::f16::from_le_bytes([block[0], block[1]]).to_f64().abs();
    bytes.chunks_exact(dtype.block_bytes()).map(scale).fold(0.0, f64::max)
}

/// Adds to the magnitude of each value the offset of its run.
fn with_offsets(sizes: &mut [f64], values: &[f64], offsets: &[f64]) {
    simd::vectorized(
        sizes,
        #[inline(always)]
        |sizes| {
            let runs = sizes.as_chunks_mut::<RUN>().0.iter_mut().zip(values.as_chunks::<RUN>().0);
            for ((sizes, values), offset) in runs.zip(offsets) {
                for at in 0..RUN {
                    sizes[at] = values[at].abs() + offset;
                }
                // Keeps the compiler from vectorising across runs, with gathers.
                std::hint::black_box(());
            }
        },
    );
}

impl Product {
    /// The products of weights of type `dtype`, summed in `accumulator`.
    pub fn new(precision: &Precision, dtype: DType, accumulator: Format) -> Self {
        let coarsest = precision.quantized_activations;
        let (weights, activations) = match dtype {
            _ if dtype.is_quantized() && coarsest >= Coarsest::F16 => {
                (Rounding::F16, Rounding::F16)
            }
            _ if dtype.is_quantized() => (Rounding::F32, Rounding::F32),
            DType::F16 | DType::BF16 if precision.narrow_activations => {
                (Rounding::F32, Rounding::storing(dtype))
            }
            DType::F16 | DType::BF16 => (Rounding::F32, Rounding::F32),
            _ => (Rounding::of(precision.f32_products), Rounding::of(precision.f32_products)),
        };
        let blocks: &[usize] = match (coarsest, dtype.block_len()) {
            (Coarsest::F32 | Coarsest::F16, _) | (_, 1) => &[],
            (Coarsest::Q8K, 256) => &[32, 64, 256],
            // The integer GEMM of CUDA gives q2_K one scale for each 64 activations.
            _ if dtype == DType::Q2_K => &[32, 64],
            _ => &[32],
        };
        let weight_roundings = if dtype.is_quantized() { 3.0 } else { 1.0 };
        Self {
            weights,
            weight_roundings,
            activations,
            blocks,
            accumulator: Rounding::of(accumulator),
        }
    }

    /// Keeps the formats' precision, but no longer excuses their overflow.
    pub fn forbid_overflow(&mut self) {
        self.activations.largest = Rounding::F32.largest;
        self.accumulator.largest = Rounding::F32.largest;
    }

    /// Reads `count` rows of `operand`, from `first` on, as weights.
    pub fn weights(&self, operand: &Operand, first: Shape, count: usize) -> Weights {
        let (k, start) = (operand.ne[0], position(operand.ne, first));
        let runs = if operand.dtype.is_quantized() { k / RUN } else { 0 };
        let (values, mut all_offsets) = (operand.values(first, k * count), vec![0.0; runs * count]);
        if runs > 0
            && let Some(bytes) = operand.bytes(first, k * count)
        {
            offsets(operand.dtype, &bytes, &mut all_offsets);
        }
        let mut sizes = vec![0.0; runs * RUN];
        let rows = values.chunks_exact(k).enumerate().map(|(number, row)| {
            let index = element_index(operand.ne, start + number * k);
            let inherited = inherited(operand, index);
            let offsets = &mut all_offsets[number * runs..][..runs];
            if runs > 0 && !operand.is_stored() {
                offsets.fill(simd::largest(row, 0.0, f64::abs) + inherited.max);
            }
            let (mut size, mut grid, mut largest_offset) = (row, common_grid(row, |w| w), 0.0);
            if offsets.iter().any(|&offset| offset != 0.0) {
                with_offsets(&mut sizes, row, offsets);
                (size, grid) = (&sizes, grid.min(common_grid(offsets, |offset| offset)));
                largest_offset = simd::largest(offsets, 0.0, f64::abs);
            }
            let size = Norms::of(size);
            let decoding = self
                .decoding(size.max + inherited.max, if inherited.max > 0.0 { 0.0 } else { grid });
            let truncated_unit = truncated_unit(operand, index);
            bytemuck::cast(WeightRow {
                size,
                largest_offset,
                inherited,
                grid,
                decoding,
                truncated_unit,
            })
        });
        Weights { rows: Columns::of(rows), values }
    }

    fn decoding(&self, magnitude: f64, grid: f64) -> [f64; 2] {
        if self.weights.holds(magnitude, grid) {
            [0.0, 0.0]
        } else if magnitude > self.weights.largest {
            [0.0, f64::INFINITY]
        } else {
            // A sub-scale that underflows is then multiplied by a quant of up to 7 bits.
            let amplification = if self.weight_roundings > 1.0 { 128.0 } else { 1.0 };
            [self.weight_roundings * self.weights.unit, amplification * self.weights.floor]
        }
    }

    /// Reads the rows of `operand` that start at `rows` as activations.
    pub fn activations(
        &self,
        operand: &Operand,
        rows: impl ExactSizeIterator<Item = Shape>,
    ) -> Activations {
        let k = operand.ne[0];
        let mut values = vec![0.0; k * rows.len()];
        let mut errors = vec![0.0; k];
        let rows = rows.zip(values.chunks_exact_mut(k)).map(|(index, row)| {
            operand.values_into(index, row);
            let inherited = inherited(operand, index);
            let size = Norms::of(row);
            let grid = if inherited.max > 0.0 { 0.0 } else { common_grid(row, |b| b) };
            if self.activations.holds(size.max, grid) {
                errors.fill(0.0);
            } else {
                let (format, earlier) = (self.activations, inherited.max);
                simd::combine(
                    &mut errors,
                    row,
                    #[inline(always)]
                    |_, b| format.apply(Approx::exact(b).widen(earlier)).error - earlier,
                );
            }
            let mut steps = 0.0;
            for &len in self.blocks {
                let blocks = row.chunks(len).zip(errors.chunks_mut(len));
                let each = blocks.map(|(block, errors)| {
                    allow_8_bits(block, inherited.max, self.activations.largest, errors)
                });
                steps = larger(steps, each.sum());
            }
            let [sum, not_zero] = simd::totals(row, |b| [b, if b != 0.0 { 1.0 } else { 0.0 }]);
            let terms = if inherited.max > 0.0 { k as f64 } else { not_zero };
            let balanced = sum.abs() <= DEVIATIONS * size.l2;
            ActivationRow {
                size,
                rounding: Norms::of(&errors),
                inherited,
                grid,
                terms,
                steps,
                balanced,
            }
        });
        Activations { rows: rows.collect(), values }
    }

    /// For each row of activations, calls `column` with its number and its dot products.
    pub fn multiply(
        &self,
        weights: &Weights,
        activations: &Activations,
        mut column: impl FnMut(usize, &Dots),
    ) {
        let n = activations.rows.len();
        let products =
            matrix::dots(&activations.values, &weights.values, activations.values.len() / n);
        let columns = products.chunks_exact(products.len() / n).zip(&activations.rows);
        for (number, (values, b)) in columns.enumerate() {
            let bounds = bounds(self.accumulator, values, weights, *b);
            let [errors, deviations] = bounds.columns();
            column(number, &Dots { values, errors, deviations });
        }
    }
}

fn bounds(
    accumulator: Rounding,
    values: &[f64],
    weights: &Weights,
    b: ActivationRow,
) -> Columns<2> {
    Columns::from_each(
        values,
        weights.rows.columns(),
        #[inline(always)]
        move |value, w| bound(accumulator, value, &bytemuck::cast(w), &b),
    )
}

/// The bound on one dot product, and its deviation, or infinity where it has none.
#[inline(always)]
fn bound(accumulator: Rounding, value: f64, w: &WeightRow, b: &ActivationRow) -> [f64; 2] {
    let [decoding, decoding_floor] = w.decoding;
    let inherited = w.inherited.sum_of_products(&b.size)
        + w.size.sum_of_products(&b.inherited)
        + w.inherited.sum_of_products(&b.inherited);
    let size = w.size.sum_of_products(&b.size) + w.largest_offset * b.size.l1 + inherited;
    let length = w.size.length_of_products(&b.size);
    let partial_sums =
        select(b.balanced, size.min(value.abs() + DEVIATIONS * length + inherited), size);
    let overflows = (partial_sums > accumulator.largest)
        | decoding_floor.is_infinite()
        | b.rounding.max.is_infinite();

    let rounding = w.size.sum_of_products(&b.rounding);
    let step = w.grid * b.grid;
    let on_grid = (decoding == 0.0)
        & (decoding_floor == 0.0)
        & (inherited == 0.0)
        & ((size == 0.0) | accumulator.holds(size, step));
    let is_exact = on_grid & (rounding == 0.0);
    // Besides one for each term, a block's two scales and their product each round once.
    let roundings = b.terms + 3.0;
    let floor = roundings * accumulator.floor + inherited;
    let worst = rounding
        + (decoding + roundings * accumulator.unit) * size
        + decoding_floor * b.size.l1
        + floor;
    // Here only the scale of 8-bit activations is off the grid, and every partial sum is held.
    let worst = select(on_grid & (rounding < step / 4.0), worst.min(0.49 * step), worst);
    let deviation = w.size.length_of_products(&b.rounding)
        + decoding * length
        + decoding_floor * b.size.l2
        + accumulator.unit * roundings.sqrt() * (value.abs() + length)
        + floor;
    let error = select(b.balanced, worst.min(DEVIATIONS * (deviation - floor) + floor), worst);
    let truncation = w.truncated_unit * b.steps;
    [
        select(overflows, f64::INFINITY, select(is_exact, 0.0, error) + truncation),
        select(overflows | is_exact | !b.balanced, f64::INFINITY, deviation + truncation),
    ]
}

/// Raises `errors` to what quantising `block` to 8 bits can cost. Its values may be off by
/// `inherited` already, and its step and sum overflow past `range`. Returns the step.
fn allow_8_bits(block: &[f64], inherited: f64, range: f64, errors: &mut [f64]) -> f64 {
    let merge = |a: [f64; 2], b: [f64; 2]| [larger(a[0], b[0]), a[1] + b[1]];
    let [largest, sum] = simd::reduce(block, [0.0; 2], |b| [b.abs(), b], merge);
    let step = (largest + inherited) / 127.0;
    if step == 0.0 {
        return step;
    }
    let per_step = step.recip();
    let off_step = |b: f64| (b * per_step + ROUNDER - ROUNDER - b * per_step).abs();
    let on_steps = inherited == 0.0 && simd::totals(block, |b| [off_step(b)])[0] < 1e-6;
    // The step is stored as f16, and so is the block's sum, which carries the weights' offset.
    let half = Rounding::F16;
    let (quantising, scale) = match on_steps {
        true => (0.0, (round(DType::F16, step) - step).abs() * per_step),
        false => (step * 0.5001, half.error(step) * per_step),
    };
    let summing = if on_steps && round(DType::F16, sum) == sum { 0.0 } else { half.unit };
    let overflow = if sum.abs().max(step) > range { f64::INFINITY } else { 0.0 };
    let relative = scale + summing + 4.0 * UNIT;
    simd::combine(errors, block, |error, b| {
        error.max(quantising + relative * (b.abs() + quantising + inherited) + overflow)
    });
    step
}

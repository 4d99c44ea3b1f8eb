//! Matrix products, and the bound on each dot product in them.
//!
//! The values come from an f64 GEMM. The bound comes from the data, not from the name of the fill:
//! whatever the backend's formats hold exactly costs nothing, so constructed inputs get a bound of
//! zero or of a fraction of their grid step. Otherwise it is the worst case, or on activations of
//! mixed signs the statistical bound if that is smaller.

use ndarray::{ArrayView2, Axis};
use opconform_backend::{Activations as Coarsest, DType, Format, Precision, Shape};
use opconform_formats::{offsets, round};

use super::{
    Approx, Operand, Rounding, UNIT,
    norms::{Norms, common_grid, largest, total},
};

/// Standard deviations in the statistical bound. Each deviation takes a rounding's largest error
/// for its RMS, which is 1.7 times too high, so this is about 10 true ones.
pub(crate) const DEVIATIONS: f64 = 6.0;
/// Elements that share one offset in a quantised block.
const OFFSET_RUN: usize = 16;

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
    rows: Vec<WeightRow>,
}

struct WeightRow {
    /// Of |value| + |offset|, which bounds the value both with and without its offset.
    size: Norms,
    largest_offset: f64,
    /// The errors that earlier ops left.
    inherited: Norms,
    grid: f64,
    /// The relative and the absolute error of decoding.
    decoding: (f64, f64),
}

/// Rows of activations, each of which gives one column of the result.
pub struct Activations {
    values: Vec<f64>,
    rows: Vec<ActivationRow>,
}

struct ActivationRow {
    size: Norms,
    /// The errors of rounding or quantising.
    rounding: Norms,
    inherited: Norms,
    grid: f64,
    terms: f64,
    /// Whether the signs are mixed, so that rounding errors cancel as in a random walk.
    balanced: bool,
}

/// Reads a row into `values`, and gives the norms of the errors that it has already.
fn load(operand: &Operand, index: Shape, values: &mut [f64]) -> Norms {
    operand.values_into(index, values);
    if operand.bytes(index, 0).is_some() {
        return Norms::default();
    }
    Norms::of(&operand.row(index).iter().map(|x| x.error).collect::<Vec<_>>())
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

    /// Reads the rows of `operand` that start at `rows` as weights.
    pub fn weights(
        &self,
        operand: &Operand,
        rows: impl ExactSizeIterator<Item = Shape>,
    ) -> Weights {
        let k = operand.ne[0];
        let mut values = vec![0.0; k * rows.len()];
        let (mut sizes, mut row_offsets) = (Vec::new(), vec![0.0; k / OFFSET_RUN]);
        let rows = rows.zip(values.chunks_exact_mut(k)).map(|(index, row)| {
            let inherited = load(operand, index, row);
            let mut size = &*row;
            if operand.dtype.is_quantized() {
                match operand.bytes(index, k) {
                    Some(bytes) => offsets(operand.dtype, &bytes, &mut row_offsets),
                    None => row_offsets.fill(largest(row) + inherited.max),
                }
                let runs = row.chunks_exact(OFFSET_RUN).zip(&row_offsets);
                sizes.clear();
                runs.for_each(|(run, offset)| sizes.extend(run.iter().map(|w| w.abs() + offset)));
                size = &sizes;
            }
            let (size, largest_offset) = (Norms::of(size), largest(&row_offsets));
            let grid = common_grid(row).min(common_grid(&row_offsets));
            let decoding = self
                .decoding(size.max + inherited.max, if inherited.max > 0.0 { 0.0 } else { grid });
            WeightRow { size, largest_offset, inherited, grid, decoding }
        });
        Weights { rows: rows.collect(), values }
    }

    fn decoding(&self, magnitude: f64, grid: f64) -> (f64, f64) {
        if self.weights.holds(magnitude, grid) {
            (0.0, 0.0)
        } else if magnitude > self.weights.largest {
            (0.0, f64::INFINITY)
        } else {
            // A sub-scale that underflows is then multiplied by a quant of up to 7 bits.
            let amplification = if self.weight_roundings > 1.0 { 128.0 } else { 1.0 };
            (self.weight_roundings * self.weights.unit, amplification * self.weights.floor)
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
            let inherited = load(operand, index, row);
            let size = Norms::of(row);
            let grid = if inherited.max > 0.0 { 0.0 } else { common_grid(row) };
            if self.activations.holds(size.max, grid) {
                errors.fill(0.0);
            } else {
                let error =
                    |b: f64| self.activations.apply(Approx::exact(b).widen(inherited.max)).error;
                errors.iter_mut().zip(&*row).for_each(|(e, &b)| *e = error(b) - inherited.max);
            }
            for &len in self.blocks {
                let blocks = row.chunks(len).zip(errors.chunks_mut(len));
                blocks.for_each(|(block, errors)| {
                    allow_8_bits(block, inherited.max, self.activations.largest, errors)
                });
            }
            let terms = if inherited.max > 0.0 {
                k as f64
            } else {
                total(row, |b| f64::from(u8::from(b != 0.0)))
            };
            let balanced = total(row, |b| b).abs() <= DEVIATIONS * size.l2;
            ActivationRow { size, rounding: Norms::of(&errors), inherited, grid, terms, balanced }
        });
        Activations { rows: rows.collect(), values }
    }

    /// For each row of activations, calls `column` with its number, its dot product with each row
    /// of weights, and an upper estimate of the standard deviation of each one's error.
    pub fn multiply(
        &self,
        weights: &Weights,
        activations: &Activations,
        mut column: impl FnMut(usize, &[Approx], &[f64]),
    ) {
        let (m, n) = (weights.rows.len(), activations.rows.len());
        let matrix = |values, rows| {
            ArrayView2::from_shape((rows, weights.values.len() / m), values)
                .expect("rows of equal length")
        };
        let (w, b) = (matrix(&weights.values, m), matrix(&activations.values, n));
        // A GEMM packs its operands first, which a few columns do not repay.
        let products = if n > 2 {
            b.dot(&w.t())
        } else {
            ndarray::Array2::from_shape_fn((n, m), |(j, i)| b.row(j).dot(&w.row(i)))
        };
        let (mut expected, mut deviations) = (vec![Approx::ZERO; m], vec![0.0; m]);
        for (j, (values, b)) in products.axis_iter(Axis(0)).zip(&activations.rows).enumerate() {
            for (i, (&value, w)) in values.iter().zip(&weights.rows).enumerate() {
                let (error, deviation) = self.bound(value, w, b);
                (expected[i], deviations[i]) = (Approx { value, error }, deviation);
            }
            column(j, &expected, &deviations);
        }
    }

    /// The bound on one dot product, and its deviation, or infinity where it has none.
    #[inline]
    fn bound(&self, value: f64, w: &WeightRow, b: &ActivationRow) -> (f64, f64) {
        let accumulator = self.accumulator;
        let inherited = w.inherited.sum_of_products(&b.size)
            + w.size.sum_of_products(&b.inherited)
            + w.inherited.sum_of_products(&b.inherited);
        let size = w.size.sum_of_products(&b.size) + w.largest_offset * b.size.l1 + inherited;
        let length = w.size.length_of_products(&b.size);
        let partial_sums =
            if b.balanced { size.min(value.abs() + DEVIATIONS * length + inherited) } else { size };
        if partial_sums > accumulator.largest
            || w.decoding.1.is_infinite()
            || b.rounding.max.is_infinite()
        {
            return (f64::INFINITY, f64::INFINITY);
        }

        let rounding = w.size.sum_of_products(&b.rounding);
        let step = w.grid * b.grid;
        let on_grid = w.decoding == (0.0, 0.0)
            && inherited == 0.0
            && (size == 0.0 || accumulator.holds(size, step));
        if on_grid && rounding == 0.0 {
            return (0.0, f64::INFINITY);
        }
        // Besides one for each term, a block's two scales and their product each round once.
        let roundings = b.terms + 3.0;
        let floor = roundings * accumulator.floor + inherited;
        let mut worst = rounding
            + (w.decoding.0 + roundings * accumulator.unit) * size
            + w.decoding.1 * b.size.l1
            + floor;
        if on_grid && rounding < step / 4.0 {
            // Only the scale of 8-bit activations is off the grid, and every partial sum is held.
            worst = worst.min(0.49 * step);
        }
        if !b.balanced {
            return (worst, f64::INFINITY);
        }
        let deviation = w.size.length_of_products(&b.rounding)
            + w.decoding.0 * length
            + w.decoding.1 * b.size.l2
            + accumulator.unit * roundings.sqrt() * (value.abs() + length)
            + floor;
        (worst.min(DEVIATIONS * (deviation - floor) + floor), deviation)
    }
}

/// Raises `errors` to what quantising `block` to 8 bits can cost. Its values may be off by
/// `inherited` already, and its step and sum overflow past `range`.
fn allow_8_bits(block: &[f64], inherited: f64, range: f64, errors: &mut [f64]) {
    let step = (largest(block) + inherited) / 127.0;
    if step == 0.0 {
        return;
    }
    let per_step = step.recip();
    // Adding 1.5 * 2^52 rounds to an integer, in a form that vectorises everywhere.
    let off_step =
        |b: f64| (b * per_step + 1.5 / f64::EPSILON - 1.5 / f64::EPSILON - b * per_step).abs();
    let on_steps = inherited == 0.0 && total(block, off_step) < 1e-6;
    // The step is stored as f16, and so is the block's sum, which carries the weights' offset.
    let half = Rounding::F16;
    let sum = total(block, |b| b);
    let (quantising, scale) = match on_steps {
        true => (0.0, (round(DType::F16, step) - step).abs() * per_step),
        false => (step * 0.5001, half.error(step) * per_step),
    };
    let summing = if on_steps && round(DType::F16, sum) == sum { 0.0 } else { half.unit };
    let overflow = if sum.abs().max(step) > range { f64::INFINITY } else { 0.0 };
    let relative = scale + summing + 4.0 * UNIT;
    for (error, b) in errors.iter_mut().zip(block) {
        *error = error.max(quantising + relative * (b.abs() + quantising + inherited) + overflow);
    }
}

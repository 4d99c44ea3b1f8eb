//! Recipes for an operand's data, and the usual one for each kind of fill.

use std::collections::HashMap;

use opconform_backend::DType;
use opconform_formats::{BlockStyle, decode};

use super::{
    Fill, Row,
    draw::{self, Rng},
};
use crate::simd;

/// Writes the values of one row.
type RowWriter = Box<dyn Fn(&mut Rng, Row, &mut [f64]) + Sync>;
/// Writes any run of values.
type RunWriter = Box<dyn Fn(&mut Rng, &mut [f64]) + Sync>;

/// How to make the data of one operand.
pub enum Recipe {
    /// Values, which are then rounded to the operand's type. A quantised operand is never made by
    /// quantising: it gets the usual blocks for the case's fill.
    Rows(RowWriter),
    /// As `Rows`, for values that do not depend on their place.
    Elements(RunWriter),
    /// Quantised blocks, written directly.
    Blocks(BlockStyle),
    /// Random bytes: integers over their whole range.
    Bits,
}

impl Recipe {
    /// Each row from a function.
    pub fn rows(write: impl Fn(&mut Rng, Row, &mut [f64]) + Sync + 'static) -> Self {
        Self::Rows(Box::new(write))
    }

    /// Each value from a function.
    pub fn each(value: impl Fn(&mut Rng) -> f64 + Sync + 'static) -> Self {
        Self::Elements(Box::new(move |rng, values| draw::each(rng, values, &value)))
    }

    /// Roughly normal values.
    pub fn normal(mean: f64, deviation: f64) -> Self {
        Self::each(move |rng| mean + deviation * draw::normal(rng))
    }

    /// Uniform values. A range of one value may be infinite.
    pub fn uniform(low: f64, high: f64) -> Self {
        Self::each(move |rng| if low == high { low } else { draw::uniform(rng, low, high) })
    }

    /// Integers in `low..=high`, times `unit`.
    pub fn integers(low: i64, high: i64, unit: f64) -> Self {
        Self::each(move |rng| unit * draw::integer(rng, low, high))
    }

    /// Indices below `count`, with repeats. The last one, which a narrow index cannot reach, is in
    /// every row.
    pub fn indices(count: usize) -> Self {
        Self::rows(move |rng, _, values| {
            values.fill_with(|| draw::below(rng, count) as f64);
            values[draw::below(rng, values.len())] = (count - 1) as f64;
        })
    }

    /// As [`Self::indices`], with no repeat within a row. A row must not be longer than `count`.
    pub fn distinct_indices(count: usize) -> Self {
        Self::rows(move |rng, _, values| {
            // The start of a shuffle of 0..count, keeping only the positions that have moved.
            let mut moved = HashMap::new();
            for (taken, value) in values.iter_mut().enumerate() {
                let from =
                    if taken == 0 { count - 1 } else { taken + draw::below(rng, count - taken) };
                let displaced = moved.get(&taken).copied().unwrap_or(taken);
                *value = moved.insert(from, displaced).unwrap_or(from) as f64;
            }
            draw::shuffle(rng, values);
        })
    }

    /// Magnitudes from 2^-`reach` to 2^`reach`, as far as `dtype` goes, and zeros of both signs.
    pub fn wide(dtype: DType, reach: i32) -> Self {
        let (low, high) = if dtype == DType::F16 { (-24, 15) } else { (-140, 127) };
        Self::each(move |rng| match draw::below(rng, 16) {
            0 => draw::sign(rng) * 0.0,
            1..=4 => draw::wide(rng, -reach.min(2), reach.min(7)),
            _ => draw::wide(rng, low.max(-reach), high.min(reach)),
        })
    }

    /// Every magnitude of `dtype`. A row that is long enough starts with each finite f16 in turn,
    /// or with each bf16 for the other types, since a table can be wrong in a single entry.
    pub fn whole_range(dtype: DType) -> Self {
        let codes = if dtype == DType::F16 { DType::F16 } else { DType::BF16 };
        Self::wide(dtype, 140).then(move |_, _, values| {
            let Some(values) = values.get_mut(..1 << 16) else { return };
            let bytes: Vec<_> = (0..=u16::MAX).flat_map(u16::to_le_bytes).collect();
            decode(codes, &bytes, values);
            values.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 1.0);
        })
    }

    /// The same recipe with each value changed, for example into an op's domain.
    pub fn map(self, change: impl Fn(f64) -> f64 + Sync + 'static) -> Self {
        match self {
            Self::Elements(write) => Self::Elements(Box::new(move |rng, values| {
                write(rng, values);
                simd::update(values, &change);
            })),
            other => other.then(move |_, _, values| simd::update(values, &change)),
        }
    }

    /// The same recipe with each row then edited. Blocks and bits stay as they are.
    pub fn then(self, edit: impl Fn(&mut Rng, Row, &mut [f64]) + Sync + 'static) -> Self {
        let write: RowWriter = match self {
            Self::Rows(write) => write,
            Self::Elements(write) => Box::new(move |rng, _, values| write(rng, values)),
            Self::Blocks(_) | Self::Bits => return self,
        };
        Self::rows(move |rng, row, values| {
            write(rng, row, values);
            edit(rng, row, values);
        })
    }

    /// The usual form of `fill` for a tensor of type `dtype`.
    pub fn usual(fill: Fill, dtype: DType) -> Self {
        if dtype.is_integer() {
            return if fill == Fill::Ties { Self::integers(-2, 2, 1.0) } else { Self::Bits };
        }
        if dtype.is_quantized() {
            return Self::Blocks(match fill {
                Fill::Exact => BlockStyle::Exact,
                Fill::Ternary | Fill::Integers => BlockStyle::Dyadic,
                Fill::Extreme => BlockStyle::Extreme,
                _ => BlockStyle::Realistic,
            });
        }
        match fill {
            // Never zero, so that every term of a sum or a product counts.
            Fill::Exact => Self::each(|rng| draw::sign(rng) * draw::integer(rng, 1, 8) / 4.0),
            Fill::Normal => Self::normal(0.0, 1.0),
            Fill::Ternary => Self::integers(-1, 1, 1.0),
            Fill::Integers => Self::integers(-127, 127, 1.0),
            Fill::Large => Self::uniform(150.0, 250.0),
            Fill::Tiny => Self::normal(0.0, 1e-4),
            Fill::Outliers => {
                Self::each(|rng| draw::normal(rng) * if draw::one_in(rng, 64) { 50.0 } else { 1.0 })
            }
            // Sums of squares and products of three stay finite in f32.
            Fill::Extreme => Self::wide(dtype, 30),
            Fill::Negative => Self::normal(-120.0, 2.0),
            Fill::Dominant => Self::normal(0.0, 1.0).then(|rng, row, values| {
                values[draw::moving_position(rng, row.number, values.len())] += 100.0;
            }),
            Fill::Ties => Self::each(|rng| draw::pick(rng, &[-1.5, 0.25, 2.0])),
        }
    }
}

//! The matrix product. `a` is [k, m, ...], `b` is [k, n, ...] and the result is [m, n, ...]. Each
//! plane of `a` serves a run of neighbouring planes of `b`.

use std::sync::{Mutex, PoisonError};

use opconform_backend::Format;
use opconform_formats::{BlockStyle, exact_steps, is_requantizable};

use super::prelude::*;
use crate::reference::{Product, Rounding, Spread};

/// Asks for an f32 accumulator.
pub const PREC: Param = Param::choice("prec", &[("default", 0), ("f32", 10)]);

/// `q8` forbids activations of fewer than 8 bits, which no precision profile allows in any case.
/// `f32` says that they may exceed the range of f16.
pub const SRC_PREC: Param = Param::choice("src_prec", &[("default", 0), ("q8", 30), ("f32", 10)]);

pub const OPS: &[Op] = &[Op {
    name: "MUL_MAT",
    operands: &["a", "b"],
    params: &[PREC, SRC_PREC, Param::choice("hint", &[("none", 0), ("hadamard", 1)])],
    in_place: InPlace::Never,
    result,
    fill,
    reference,
    footprint: Footprint::Rows,
    work: |srcs, dst| {
        let [a] = srcs.first();
        Work::streaming(srcs, dst).summing(dst.elements(), a.ne[0])
    },
}];

/// The largest weight of the usual exact fill of a float type, in steps of its grid.
const FLOAT_STEPS: usize = 8;
/// Elements in a panel of weights or of activations: as f64, a panel stays in the L2 cache.
const PANEL: usize = 1 << 16;
/// The fewest rows in a panel, for the GEMM's sake, and the most, for that of their products.
const PANEL_ROWS: [usize; 2] = [64, 256];
/// Activations at a time: so many that decoding the weights again costs little.
const COLUMNS: usize = 1024;

fn result(call: &Signature) -> Inferred {
    let [a, b] = call.srcs.first();
    require!(!a.dtype.is_integer() && !b.dtype.is_integer(), "the operands must not be integers");
    require!(a.ne[0] == b.ne[0], "the rows of `a` and `b` must be equally long");
    require!(tiles(&a.ne[2..], &b.ne[2..]), "dims 2 and 3 of `a` must divide those of `b`");
    if call.params.choice("hint") == "hadamard" {
        let is_hadamard = a.dtype == DType::F32 && a.ne[0] == a.ne[1] && a.ne[0].is_power_of_two();
        require!(
            is_hadamard,
            "a Hadamard matrix is f32 and square, with a power of two as its size"
        );
    }
    Ok((DType::F32, [a.ne[1], b.ne[1], b.ne[2], b.ne[3]]))
}

fn fill(request: &FillRequest) -> Recipe {
    match request.srcs.first() {
        [a] if request.operand == 1 => fill_activations(request, &a),
        _ if request.params.choice("hint") == "hadamard" => Recipe::rows(|_, row, values| {
            let size = (values.len() as f64).sqrt().recip();
            for (column, value) in values.iter_mut().enumerate() {
                *value = if (row.index[1] & column).count_ones().is_multiple_of(2) {
                    size
                } else {
                    -size
                };
            }
        }),
        _ => fill_weights(request),
    }
}

pub fn fill_weights(request: &FillRequest) -> Recipe {
    match request.fill {
        Fill::Integers if request.view.dtype.is_float() => request.like(Fill::Exact),
        Fill::Large if request.view.dtype.is_float() => Recipe::uniform(0.5, 1.5),
        Fill::Extreme if request.view.dtype.is_float() => Recipe::wide(request.view.dtype, 14),
        Fill::Exact | Fill::Ternary | Fill::Integers | Fill::Extreme => request.usual(),
        _ => request.like(Fill::Normal),
    }
}

/// Activations to multiply by `weights`.
pub fn fill_activations(request: &FillRequest, weights: &View) -> Recipe {
    match request.fill {
        // Integer kernels rely on there being no -128, which a quantiser never writes.
        _ if is_requantizable(request.view.dtype) => Recipe::Blocks(BlockStyle::Requantizable),
        Fill::Exact => sparse_signs(weights.dtype, request.seed),
        // With ±127 in each block of 32, an 8-bit quantiser's step is exactly 1.
        Fill::Integers => request.usual().then(|rng, _, values| {
            values
                .chunks_mut(32)
                .for_each(|block| block[draw::below(rng, block.len())] = 127.0 * draw::sign(rng));
        }),
        // The weights are the extreme side.
        Fill::Extreme => request.like(Fill::Ternary).map(|x| x / 1024.0),
        _ => request.usual(),
    }
}

/// ±1 in so few places that every partial sum fits an f16 accumulator; 8-bit activations hold them
/// too. Each window of a row has one, at a place that moves on with each row and pass, so that
/// every k is used. The last k is in every row, since a dropped tail is the commonest fault.
fn sparse_signs(weights: DType, seed: u64) -> Recipe {
    let steps = if weights.is_quantized() { exact_steps(weights) } else { FLOAT_STEPS };
    let windows = (Rounding::F16.integers as usize / steps).max(2) - 1;
    Recipe::rows(move |rng, row, values| {
        let width = values.len().div_ceil(windows);
        values.fill(0.0);
        for (number, window) in values.chunks_mut(width).enumerate() {
            let start = xxhash_rust::xxh3::xxh3_64_with_seed(&number.to_le_bytes(), seed) as u32;
            window[(start as usize + row.number) % window.len()] = draw::sign(rng);
        }
        values[values.len() - 1] = draw::sign(rng);
    })
}

fn reference(call: &Inputs, out: &Output) {
    let [a, b] = call.srcs.first();
    let ([_, n, b2, b3], [_, _, a2, a3]) = (b.ne, a.ne);
    let (r2, r3) = (b2 / a2, b3 / a3);
    let groups = (0..a2 * a3).map(|plane| {
        let (i2, i3) = (plane % a2, plane / a2);
        let rows = itertools::iproduct!(i3 * r3..(i3 + 1) * r3, i2 * r2..(i2 + 1) * r2, 0..n);
        // No spare capacity: there can be millions of planes with one column each.
        let mut columns = Vec::with_capacity(r3 * r2 * n);
        columns
            .extend(rows.map(|(i3, i2, i1)| Column { from: [0, i1, i2, i3], to: [0, i1, i2, i3] }));
        Group { plane: [i2, i3], columns }
    });
    multiply(call, out, [&a, &b], &groups.collect::<Vec<_>>());
}

/// One plane of weights, and all the activations that it multiplies.
pub struct Group {
    pub plane: [usize; 2],
    pub columns: Vec<Column>,
}

/// A row of activations, and the row of the result that it gives.
pub struct Column {
    pub from: Shape,
    pub to: Shape,
}

/// States the products of each group, and checks their errors' noise and bias as a whole.
pub fn multiply(call: &Inputs, out: &Output, [a, b]: [&Operand; 2], groups: &[Group]) {
    let mut product =
        Product::new(call.precision, a.dtype, accumulator(call, call.precision.accumulator));
    if call.params.choice("src_prec") == "f32" {
        product.forbid_overflow();
    }
    let [k, m, ..] = a.ne;
    let rows = (PANEL / k).clamp(PANEL_ROWS[0], PANEL_ROWS[1]);
    let spread = Mutex::new(Spread::default());

    let mean_columns =
        groups.iter().map(|group| group.columns.len()).sum::<usize>() / groups.len().max(1);
    out.jobs(groups.len(), k * (m + mean_columns) + m * mean_columns, |group| {
        let Group { plane: [i2, i3], columns } = &groups[group];
        for columns in columns.chunks(COLUMNS) {
            let activations = product.activations(b, columns.iter().map(|column| column.from));
            out.jobs(m.div_ceil(rows), rows * (k + columns.len()), |panel| {
                let panel = panel * rows..m.min((panel + 1) * rows);
                let weights = product.weights(a, [0, panel.start, *i2, *i3], panel.len());
                let (mut got, mut errors) = (vec![0.0; panel.len()], Spread::default());
                product.multiply(&weights, &activations, |column, dots| {
                    let index = at_column(columns[column].to, panel.start);
                    out.put(index, &dots.bounded());
                    if let Some(actual) = out.actual() {
                        actual.values_into(index, &mut got);
                        errors = errors.merge(Spread::of(&got, dots));
                    }
                });
                let mut spread = spread.lock().unwrap_or_else(PoisonError::into_inner);
                *spread = spread.merge(errors);
            });
        }
    });
    if let Some(failure) = spread.into_inner().unwrap_or_else(PoisonError::into_inner).failure() {
        out.reject(failure);
    }
}

/// The accumulator of a call that has the parameter [`PREC`].
pub fn accumulator(call: &Inputs, by_default: Format) -> Format {
    if call.params.choice("prec") == "f32" { Format::F32 } else { by_default }
}

/// The dot product of each row of `weights`, which were stored as `dtype`, with each row of
/// `activations`, as an array of [weights' rows, activations' rows].
pub fn all_products(
    call: &Inputs,
    dtype: DType,
    weights: &Array<Approx>,
    activations: &Array<Approx>,
) -> Array<Approx> {
    let product = Product::new(call.precision, dtype, call.precision.accumulator);
    let w = product.weights(&weights.as_operand(), [0; 4], weights.ne[1]);
    let rows = (0..activations.ne[1]).map(|row| [0, row, 0, 0]);
    let b = product.activations(&activations.as_operand(), rows);
    let mut items = Vec::new();
    product.multiply(&w, &b, |_, dots| items.extend(dots.bounded()));
    Array { ne: [weights.ne[1], activations.ne[1], 1, 1], items }
}

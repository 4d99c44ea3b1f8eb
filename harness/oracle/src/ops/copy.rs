//! Ops that copy a tensor: into another layout, shape or type, or several times over.

use opconform_formats::{BlockStyle, decode, is_requantizable, random_blocks};

use super::prelude::*;
use crate::strided::{element_index, position};

pub const OPS: &[Op] = &[
    Op { name: "CPY", result: converted, ..CONT },
    Op {
        name: "DUP",
        result: |call| converted(&Signature { dst_type: None, dst_ne: None, ..call.clone() }),
        ..CONT
    },
    CONT,
    Op { name: "REPEAT", result: repeated, reference: repeat, ..CONT },
];

const CONT: Op = Op {
    name: "CONT",
    operands: &["a"],
    params: &[],
    in_place: InPlace::Never,
    result: |call| converted(&Signature { dst_type: None, ..call.clone() }),
    fill: fill_moved,
    reference: copy_in_order,
    work: Work::streaming,
    footprint: Footprint::Runs,
};

/// The destination gives the type and the shape.
fn converted(call: &Signature) -> Inferred {
    let [a] = call.srcs.first();
    let (dtype, ne) = (call.dst_type.unwrap_or(a.dtype), call.dst_ne.unwrap_or(a.ne));
    let elements = ne.into_iter().fold(1, usize::saturating_mul);
    require!(elements == a.elements(), "the destination must have as many elements as `a`");
    let block = dtype.block_len().max(a.dtype.block_len());
    require!(tiles(&[block; 2], &[ne[0], a.ne[0]]), "rows on both sides must be whole blocks");
    require!(can_convert(a.dtype, dtype), "{} does not convert to {dtype}", a.dtype);
    Ok((dtype, ne))
}

/// Conversions go through f32, so one side has to be a float; 64-bit values do not convert.
pub fn can_convert(from: DType, to: DType) -> bool {
    let is_wide = |dtype| matches!(dtype, DType::I64 | DType::F64);
    from == to || ((from.is_float() || to.is_float()) && !is_wide(from) && !is_wide(to))
}

/// Data for an operand that is moved to the destination, and perhaps converted on the way.
pub fn fill_moved(request: &FillRequest) -> Recipe {
    let (from, to) = (request.view.dtype, request.dst.dtype);
    match request.fill {
        _ if from.is_integer() => request.usual(),
        // Out of range, a conversion to an integer is undefined.
        Fill::Extreme if to.is_integer() => Recipe::wide(from, 8 * to.block_bytes() as i32 - 3),
        _ if to.is_integer() => request.usual().map(|x| (x * 10.0).clamp(-127.0, 127.0)),
        // A block's scale is f16.
        Fill::Extreme if to.is_quantized() => Recipe::wide(from, 12),
        Fill::Extreme if !from.is_quantized() => {
            Recipe::whole_range(from).then(|rng, _, values| {
                values[draw::below(rng, values.len())] *=
                    if draw::one_in(rng, 4) { 1e300 } else { 1.0 };
            })
        }
        // Half of these lie midway between two neighbours in f16, or in bf16.
        Fill::Ties if to == DType::BF16 => {
            Recipe::each(|rng| draw::sign(rng) * draw::integer(rng, 256, 512))
        }
        Fill::Ties => Recipe::each(|rng| draw::sign(rng) * draw::integer(rng, 2048, 4096) / 64.0),
        Fill::Exact if from.is_float() && is_requantizable(to) => on_levels(to),
        // Few enough distinct values would hide elements that changed places.
        Fill::Exact if !from.is_quantized() => Recipe::integers(-127, 127, 0.125),
        _ => request.usual(),
    }
}

/// Values that quantising to `dtype` must not change.
fn on_levels(dtype: DType) -> Recipe {
    Recipe::rows(move |rng, _, values| {
        let mut blocks = vec![0; dtype.bytes(values.len())];
        random_blocks(dtype, BlockStyle::Requantizable, rng, &mut blocks);
        decode(dtype, &blocks, values);
    })
}

/// Elements keep their position in index order.
fn copy_in_order(call: &Inputs, out: &Output) {
    let [a] = call.srcs.first();
    out.each_span(|index, len| {
        out.copy(index, &a, element_index(a.ne, position(out.ne, index)), len);
    });
}

/// Copies up to `most` elements, as far as the row of `src` goes, and says how many.
pub fn copy_piece(out: &Output, index: Shape, src: &Operand, from: Shape, most: usize) -> usize {
    let len = most.min(src.ne[0] - from[0]);
    out.copy(index, src, from, len);
    len
}

fn repeated(call: &Signature) -> Inferred {
    let [a] = call.srcs.first();
    let ne = call.dst_ne.unwrap_or(a.ne);
    require!(tiles(&a.ne, &ne), "each dim of `a` must divide that of the destination");
    Ok((a.dtype, ne))
}

fn repeat(call: &Inputs, out: &Output) {
    let [a] = call.srcs.first();
    out.pieces(|index, most| copy_piece(out, index, &a, a.repeated(index), most));
}

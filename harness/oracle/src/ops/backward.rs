//! The ops of backward graphs. `grad` is the gradient of the forward op's result.

use super::{
    norm::{EPS, mean_square},
    prelude::*,
};
use crate::strided::{self, position};

pub const OPS: &[Op] = &[
    by_row("SILU_BACK", silu),
    Op { params: &[EPS], ..by_row("RMS_NORM_BACK", rms_norm) },
    Op {
        operands: &["grad", "y"],
        params: &[Param::float("scale", 1.0), Param::float("max_bias", 0.0)],
        ..by_row("SOFT_MAX_BACK", soft_max)
    },
    Op::new("REPEAT_BACK", &["grad"], unrepeated, repeat),
    Op {
        fill: |request| {
            if request.operand == 1 { Recipe::indices(request.dst.ne[1]) } else { request.usual() }
        },
        ..Op::new("GET_ROWS_BACK", &["grad", "ids"], table_result, get_rows)
    },
];

const fn by_row(name: &'static str, reference: fn(&Inputs, &Output)) -> Op {
    let result = |call: &Signature| {
        let (dtype, ne) = call.like_first()?;
        call.require_shapes(&[ne, ne]).map(|()| (dtype, ne))
    };
    Op { in_place: InPlace::Allowed(&[0, 1]), ..Op::new(name, &["grad", "x"], result, reference) }
}

/// States each row from those of both operands. `row` gives a function of one element of each.
fn each_row<F: Fn(Approx, Approx) -> Approx>(
    call: &Inputs,
    out: &Output,
    row: impl Fn(&[Approx], &[Approx]) -> F + Sync + Send,
) {
    let [grad, x] = call.srcs.first();
    out.rows(|index| {
        let (grad, x) = (grad.row(index), x.row(index));
        let element = row(&grad, &x);
        grad.iter().zip(&x).map(|(&grad, &x)| element(grad, x)).collect()
    });
}

fn silu(call: &Inputs, out: &Output) {
    let maths = call.maths();
    each_row(call, out, |_, _| {
        move |grad, x| {
            let gate = maths.sigmoid(x);
            grad * gate * (1.0 + x * (1.0 - gate))
        }
    });
}

fn rms_norm(call: &Inputs, out: &Output) {
    let (maths, eps) = (call.maths(), call.scalar("eps"));
    each_row(call, out, |grad, x| {
        let power = mean_square(x) + eps;
        let (along, scale) = (Approx::dot(grad, x) / (power * x.len() as f64), maths.rsqrt(power));
        move |grad, x| grad * scale - x * along * scale
    });
}

fn soft_max(call: &Inputs, out: &Output) {
    let scale = call.scalar("scale");
    each_row(call, out, |grad, y| {
        let mean = Approx::dot(grad, y);
        move |grad: Approx, y| (grad - mean) * y * scale
    });
}

/// The destination gives the shape that was repeated.
fn unrepeated(call: &Signature) -> Inferred {
    let (dtype, ne) = call.like_first()?;
    let part = call.dst_ne.unwrap_or(ne);
    require!(
        !part.contains(&0) && tiles(&part, &ne),
        "each dim of the destination must divide that of `grad`"
    );
    Ok((dtype, part))
}

fn repeat(call: &Inputs, out: &Output) {
    let [grad] = call.srcs.first();
    let (all, copies): (_, Shape) =
        (grad.all(), std::array::from_fn(|dim| grad.ne[dim] / out.ne[dim]));
    out.elements(|index| {
        let copies =
            strided::rows(copies).flat_map(|row| (0..copies[0]).map(move |i0| at_column(row, i0)));
        copies
            .map(|copy| {
                all.items[position(
                    grad.ne,
                    std::array::from_fn(|dim| copy[dim] * out.ne[dim] + index[dim]),
                )]
            })
            .sum()
    });
}

/// The destination gives the shape of the table.
fn table_result(call: &Signature) -> Inferred {
    let [grad, ids] = call.srcs.first();
    let [width, count, ..] = grad.ne;
    require!(
        grad.dtype.is_float() && ids.dtype == DType::I32,
        "`grad` must be a float, and `ids` i32"
    );
    call.require_shapes(&[[width, count, 1, 1], [count, 1, 1, 1]])?;
    Ok((DType::F32, [width, call.dst_ne.map_or(count, |ne| ne[1]), 1, 1]))
}

fn get_rows(call: &Inputs, out: &Output) {
    let [grad, ids] = call.srcs.first();
    let (all, mut readers) = (grad.all(), vec![Vec::new(); out.ne[1]]);
    for (at, row) in ids.indices(out.ne[1]).items.into_iter().enumerate() {
        row.into_iter().for_each(|row| readers[row].push(at));
    }
    out.elements(|[column, row, ..]| readers[row].iter().map(|&at| all[[column, at, 0, 0]]).sum());
}

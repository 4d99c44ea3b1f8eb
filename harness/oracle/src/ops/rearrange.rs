//! Ops that move elements to other places, and fill the rest with a constant.

use super::{
    copy::{copy_piece, fill_moved},
    prelude::*,
};

pub const OPS: &[Op] = &[
    Op {
        operands: &["a", "b"],
        params: &[Param::int("dim", 0, 0)],
        ..moving("CONCAT", concatenated, concat)
    },
    Op {
        params: &[
            Param::ints("left", &[0; 4]),
            Param::ints("right", &[0; 4]),
            Param::flag("circular", false),
        ],
        ..moving("PAD", padded, pad)
    },
    Op {
        params: &[Param::int("p0", 0, 0), Param::int("p1", 0, 0)],
        ..moving("PAD_REFLECT_1D", reflected, reflect)
    },
    Op { params: &[Param::ints("shift", &[0; 4])], ..moving("ROLL", rolled, roll) },
    moving("DIAG", diagonal_result, diagonal),
    Op {
        params: &[Param::choice(
            "kind",
            &[("upper_diag", 0), ("upper", 1), ("lower_diag", 2), ("lower", 3)],
        )],
        ..moving("TRI", triangle_result, triangle)
    },
    causal_mask("DIAG_MASK_INF", |call, out| mask_future(call, out, hidden(call))),
    causal_mask("DIAG_MASK_ZERO", |call, out| mask_future(call, out, Approx::ZERO)),
];

const fn causal_mask(name: &'static str, reference: fn(&Inputs, &Output)) -> Op {
    const PARAMS: &[Param] = &[Param::int("n_past", 0, 0)];
    Op {
        params: PARAMS,
        in_place: InPlace::Allowed(&[0]),
        ..moving(name, |call| call.like_first(), reference)
    }
}

const fn moving(
    name: &'static str,
    result: fn(&Signature) -> Inferred,
    reference: fn(&Inputs, &Output),
) -> Op {
    Op { fill: fill_moved, ..Op::new(name, &["a"], result, reference) }
}

fn constant_piece(out: &Output, index: Shape, value: Approx, len: usize) -> usize {
    out.put(index, &vec![value; len]);
    len
}

/// In the columns that `kept` gives for each row, the element of `a` that `source` names, and
/// `rest` everywhere else.
fn band(
    call: &Inputs,
    out: &Output,
    rest: Approx,
    kept: impl Fn(Shape) -> std::ops::Range<usize> + Sync + Send,
    source: impl Fn(Shape) -> Shape + Sync + Send,
) {
    let [a] = call.srcs.first();
    out.pieces(|index @ [column, ..], most| match kept(index) {
        kept if kept.contains(&column) => {
            copy_piece(out, index, &a, source(index), most.min(kept.end - column))
        }
        kept if column < kept.start => {
            constant_piece(out, index, rest, most.min(kept.start - column))
        }
        _ => constant_piece(out, index, rest, most),
    });
}

fn concatenated(call: &Signature) -> Inferred {
    let ([a, b], dim) = (call.srcs.first(), call.params.size("dim"));
    require!(dim < 4 && a.dtype == b.dtype, "`dim` must be 0 to 3, and the types must agree");
    require!(
        (0..4).all(|at| at == dim || a.ne[at] == b.ne[at]),
        "`a` and `b` may differ only in dim {dim}"
    );
    let mut ne = a.ne;
    ne[dim] += b.ne[dim];
    Ok((a.dtype, ne))
}

fn concat(call: &Inputs, out: &Output) {
    let ([a, b], dim) = (call.srcs.first(), call.params.size("dim"));
    out.pieces(|index, most| {
        let mut from = index;
        let src = if index[dim] < a.ne[dim] { &a } else { &b };
        from[dim] = index[dim].checked_sub(a.ne[dim]).unwrap_or(index[dim]);
        copy_piece(out, index, src, from, most)
    });
}

/// `index` moved back by `shift`, and wrapped around into `ne`.
fn wrapped(index: Shape, shift: &[i64], ne: Shape) -> Shape {
    std::array::from_fn(|dim| (index[dim] as i64 - shift[dim]).rem_euclid(ne[dim] as i64) as usize)
}

fn padded(call: &Signature) -> Inferred {
    let (dtype, mut ne) = call.like_first()?;
    for (size, (&left, &right)) in
        ne.iter_mut().zip(call.params.ints("left").iter().zip(call.params.ints("right")))
    {
        require!(left >= 0 && right >= 0, "padding cannot be negative");
        require!(
            !call.params.flag("circular") || left.max(right) <= *size as i64,
            "circular padding wraps around once at most"
        );
        *size += (left + right) as usize;
    }
    Ok((dtype, ne))
}

fn pad(call: &Inputs, out: &Output) {
    let ([a], left, circular) =
        (call.srcs.first(), call.params.ints("left"), call.params.flag("circular"));
    let span = |dim: usize| left[dim] as usize..left[dim] as usize + a.ne[dim];
    let kept = |index: Shape| match circular {
        true => 0..out.ne[0],
        false if (1..4).all(|dim| span(dim).contains(&index[dim])) => span(0),
        false => 0..0,
    };
    band(call, out, Approx::ZERO, kept, |index| wrapped(index, left, a.ne));
}

fn reflected(call: &Signature) -> Inferred {
    let ((dtype, ne), left, right) =
        (call.like_first()?, call.params.size("p0"), call.params.size("p1"));
    require!(left.max(right) < ne[0], "the padding must be shorter than a row");
    Ok((dtype, at_column(ne, left + ne[0] + right)))
}

/// Mirrored about the first and the last element, which are not repeated.
fn reflect(call: &Inputs, out: &Output) {
    let ([a], left) = (call.srcs.first(), call.params.size("p0"));
    let last = a.ne[0] - 1;
    out.pieces(|index @ [column, ..], most| {
        let from = at_column(index, last - last.abs_diff(column.abs_diff(left)));
        copy_piece(
            out,
            index,
            &a,
            from,
            if (left..left + last).contains(&column) { most } else { 1 },
        )
    });
}

fn rolled(call: &Signature) -> Inferred {
    let (dtype, ne) = call.like_first()?;
    let mut shifts = call.params.ints("shift").iter().zip(ne);
    require!(
        shifts.all(|(shift, size)| shift.abs() < size as i64),
        "each shift must be less than its dim"
    );
    Ok((dtype, ne))
}

fn roll(call: &Inputs, out: &Output) {
    let shift = call.params.ints("shift");
    band(call, out, Approx::ZERO, |_| 0..out.ne[0], |index| wrapped(index, shift, out.ne));
}

fn diagonal_result(call: &Signature) -> Inferred {
    let (dtype, [size, rows, ne2, ne3]) = call.like_first()?;
    require!(rows == 1, "each plane of `a` must be one row");
    Ok((dtype, [size, size, ne2, ne3]))
}

fn diagonal(call: &Inputs, out: &Output) {
    band(call, out, Approx::ZERO, |[_, row, ..]| row..row + 1, |[i0, _, i2, i3]| [i0, 0, i2, i3]);
}

fn triangle_result(call: &Signature) -> Inferred {
    let (dtype, ne) = call.like_first()?;
    require!(ne[0] == ne[1], "each plane of `a` must be square");
    Ok((dtype, ne))
}

fn triangle(call: &Inputs, out: &Output) {
    let (kind, size) = (call.params.choice("kind"), out.ne[0]);
    let kept = |[_, row, ..]: Shape| match kind {
        "upper_diag" => row..size,
        "upper" => row + 1..size,
        "lower_diag" => 0..row + 1,
        _ => 0..row,
    };
    band(call, out, Approx::ZERO, kept, |index| index);
}

/// -inf. Fast maths may assume that there are no infinities, so the lowest f32 may stand in for it
/// there: the two are all that this range rounds to.
fn hidden(call: &Inputs) -> Approx {
    let past_f32 = 2f64.powi(f32::MAX_EXP);
    match call.precision.maths {
        opconform_backend::Maths::Strict => Approx::exact(f64::NEG_INFINITY),
        _ => Approx::exact(-past_f32).widen(past_f32 - f64::from(f32::MAX)),
    }
}

/// Row `r` keeps its first `n_past + r + 1` elements, and the others become `rest`.
fn mask_future(call: &Inputs, out: &Output, rest: Approx) {
    let past = call.params.size("n_past");
    band(call, out, rest, |[_, row, ..]| 0..past + row + 1, |index| index);
}

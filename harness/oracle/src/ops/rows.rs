//! Gathering rows from a table, and scattering rows into one.

use super::{
    copy::{can_convert, fill_moved},
    prelude::*,
};

pub const OPS: &[Op] = &[
    Op {
        name: "GET_ROWS",
        operands: &["a", "ids"],
        params: &[],
        in_place: InPlace::Never,
        result: gathered,
        fill: |request| match request.srcs.first() {
            [table] if request.operand == 1 => Recipe::indices(table.ne[1]),
            _ => fill_moved(request),
        },
        reference: get_rows,
        footprint: Footprint::RowTable,
        work: |srcs, dst| {
            let [table, ids] = srcs.first();
            Work::moving([View { ne: dst.ne, ..table }, ids, *dst])
        },
    },
    Op {
        name: "SET_ROWS",
        operands: &["a", "b", "ids"],
        params: &[],
        in_place: InPlace::Always(&[0]),
        result: scattered,
        fill: |request| match request.operand {
            // With a repeated index, either row could win.
            2 => Recipe::distinct_indices(request.dst.ne[1]),
            _ => fill_moved(request),
        },
        reference: set_rows,
        footprint: Footprint::RowTable,
        work: |srcs, _| {
            let [table, rows, ids] = srcs.first();
            Work::moving([View { ne: rows.ne, ..table }, rows, ids])
        },
    },
];

fn gathered(call: &Signature) -> Inferred {
    let [a, ids] = call.srcs.first();
    require!(ids.dtype == DType::I32, "`ids` must be i32");
    require!(ids.ne[1..] == [a.ne[2], a.ne[3], 1], "`ids` needs one row for each plane of `a`");
    let dtype = if a.dtype == DType::I32 { DType::I32 } else { DType::F32 };
    require!(can_convert(a.dtype, dtype), "rows of {} cannot be gathered", a.dtype);
    Ok((dtype, [a.ne[0], ids.ne[0], a.ne[2], a.ne[3]]))
}

fn get_rows(call: &Inputs, out: &Output) {
    let [a, ids] = call.srcs.first();
    let ids = ids.indices(a.ne[1]);
    out.each_run(|index @ [i0, i1, i2, i3], len| match ids[[i1, i2, i3, 0]] {
        Some(row) => out.copy(index, &a, [i0, row, i2, i3], len),
        None => out.put(index, &vec![Approx::ANY; len]),
    });
}

fn scattered(call: &Signature) -> Inferred {
    let [a, b, ids] = call.srcs.first();
    require!(matches!(ids.dtype, DType::I32 | DType::I64), "`ids` must be i32 or i64");
    require!(
        b.dtype.is_float() && can_convert(b.dtype, a.dtype),
        "`b` must be a float that converts to `a`"
    );
    require!(
        [0, 2, 3].iter().all(|&dim| a.ne[dim] == b.ne[dim]),
        "`a` and `b` may differ only in dim 1"
    );
    require!(b.ne[1] <= a.ne[1], "`b` has more rows than `a`");
    require!(ids.ne[0] == b.ne[1], "`ids` needs one index for each row of `b`");
    require!(
        tiles(&ids.ne[1..], &[b.ne[2], b.ne[3], 1]),
        "the rows of `ids` must repeat over the planes of `b`"
    );
    Ok((a.dtype, a.ne))
}

fn set_rows(call: &Inputs, out: &Output) {
    let [a, b, ids] = call.srcs.first();
    let (rows, [count, planes, ..]) = (a.ne[1], ids.ne);
    // For each row of `ids`, the row of `b` that lands on each row of `a`.
    let mut sources = vec![None; rows * ids.ne[1] * ids.ne[2]];
    for (at, target) in ids.indices(rows).items.into_iter().enumerate() {
        if let Some(target) = target {
            sources[at / count * rows + target] = Some(at % count);
        }
    }
    out.each_run(|index @ [i0, i1, i2, i3], len| {
        match sources[(i3 % ids.ne[2] * planes + i2 % planes) * rows + i1] {
            Some(row) => out.copy(index, &b, [i0, row, i2, i3], len),
            None => out.copy(index, &a, index, len),
        }
    });
}

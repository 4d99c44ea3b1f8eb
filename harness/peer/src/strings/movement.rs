//! Ops that move elements.

use opconform_backend::DType::{F32, I32, I64};

use super::{Built, Translation};
use crate::{
    fields::Fields,
    graph::{Graph, Tensor, tensor, times},
};

pub const OPS: &[Translation] = &[
    (&["CPY"], cpy),
    (&["CONT"], cont),
    (&["DUP"], |f, g| {
        g.input("a", tensor(f.dtype("type")?, f.shape("ne")?).permuted(f.axes("permute")?));
        Ok(())
    }),
    (&["REPEAT"], |f, g| {
        let a = tensor(f.dtype("type")?, f.shape("ne")?);
        g.input("a", a);
        g.destination(Tensor { ne: times(a.ne, f.shape("nr")?), ..a });
        Ok(())
    }),
    (&["CONCAT"], concat),
    (&["GET_ROWS"], get_rows),
    (&["SET_ROWS"], set_rows),
];

fn cpy(f: &mut Fields, g: &mut Graph) -> Built {
    let mut src = tensor(f.dtype("type_src")?, f.shape("ne_src|ne")?)
        .permuted(f.axes("permute_src|permute")?);
    if f.flag("_src_transpose")? {
        src = src.transposed();
    }
    let mut dst = tensor(f.dtype("type_dst")?, f.sizes_or("ne_dst", src.ne)?)
        .permuted(f.axes("permute_dst")?);
    if f.has("dst_alloc") {
        dst = dst.within(f.shape("dst_alloc")?);
    }
    g.input("a", src);
    g.destination(dst);
    Ok(())
}

fn cont(f: &mut Fields, g: &mut Graph) -> Built {
    let src = tensor(f.dtype("type")?, f.shape("ne")?);
    let [ne0, ne1, ne2, ne3] = src.ne;
    let view = match (f.axes("permute")?, f.flag("use_view_slice")?) {
        (None, true) => src.corner([ne0, 1, ne2, ne3]).offset(ne1.saturating_sub(1)),
        (None, false) => src.transposed(),
        (axes, _) => src.permuted(axes),
    };
    g.input("a", view);
    Ok(())
}

fn concat(f: &mut Fields, g: &mut Graph) -> Built {
    let (a, dim, views) =
        (tensor(f.dtype("type")?, f.shape("ne_a")?), f.choice("dim", 4)?, f.choice("v", 16)?);
    let mut b = a;
    b.ne[dim] = f.size("ne_b_d")?;
    let viewed = |tensor: Tensor, choices: [(usize, _); 2]| {
        let choice = choices.into_iter().find(|(bit, _)| views & bit != 0);
        choice.map_or(tensor, |(_, factors)| tensor.within_if(true, factors))
    };
    g.input("a", viewed(a, [(1, [2, 4, 3, 1]), (4, [1, 1, 2, 4])]));
    g.input("b", viewed(b, [(2, [3, 2, 4, 1]), (8, [1, 1, 3, 2])]));
    g.set("dim", dim);
    Ok(())
}

fn get_rows(f: &mut Fields, g: &mut Graph) -> Built {
    let [n, m, r, be1, be2] =
        [f.size("n")?, f.size("m")?, f.size("r")?, f.size("be1|b")?, f.size_or("be2", 1)?];
    // The view of the indices got its offset when the table got a view.
    let shift = usize::from(f.has("vs0"));
    let (mut table, mut ids) =
        (tensor(f.dtype("type")?, [n, m, be1, be2]), tensor(I32, [r, be1, be2]));
    let columns = f.size_or("offset_cols", 0)?;
    if f.flag("vs0")? {
        let row = (n + columns) / table.dtype.block_len();
        table = table.within([n + columns, m + 3, be1, be2]).offset(columns + 3 * row);
    }
    if f.flag("v")? {
        ids = tensor(I32, [r / 2, be1, be2]).within([r + shift, be1, be2, 1]).offset(shift);
    }
    g.input("a", table);
    g.input("ids", ids);
    Ok(())
}

fn set_rows(f: &mut Fields, g: &mut Graph) -> Built {
    let (ne, [r2, r3], rows) = (f.shape("ne")?, f.sizes_or("nr23", [1, 1])?, f.size("r")?);
    let table = tensor(f.dtype("type_dst|type")?, times(ne, [1, 1, r2, r3]));
    let mut src = tensor(f.or("type_src", F32)?, [ne[0], rows, table.ne[2], table.ne[3]]);
    let mut ids = tensor(f.or("type_idx", I64)?, [rows, ne[2], ne[3]]);
    if f.flag("v")? {
        src = src.corner([ne[0], rows / 2, table.ne[2], table.ne[3]]);
        ids = ids.corner([rows / 2, ne[2], ne[3], 1]);
    }
    g.input("a", table);
    g.input("b", src);
    g.input("ids", ids);
    Ok(())
}

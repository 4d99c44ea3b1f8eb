//! Padding, rolling, triangles, windows, and ops that make their own values.

use opconform_backend::{DType::F32, View};

use super::{Built, Translation, alike, floats, integers};
use crate::{
    fields::Fields,
    graph::{Graph, list, tensor, times},
};

pub const OPS: &[Translation] = &[
    (&["PAD"], pad),
    (&["PAD_REFLECT_1D"], |f, g| {
        let [ne0, ne1, ..] = f.shape("ne_a")?;
        g.input("a", tensor(f.dtype("type")?, [ne0, ne1]));
        integers(f, g, "pad_0:p0 pad_1:p1")
    }),
    (&["ROLL"], |f, g| {
        g.input(
            "a",
            tensor(F32, [10, 5, 4, 3]).permuted(f.flag("permute")?.then_some([0, 2, 1, 3])),
        );
        let shift: [i32; 4] =
            [f.get("shift0")?, f.get("shift1")?, f.get("shift3")?, f.get("shift4")?];
        g.set("shift", list(&shift));
        Ok(())
    }),
    (&["DIAG"], |f, g| alike(f, g, "a")),
    (&["DIAG_MASK_INF"], |f, g| alike(f, g, "a").and_then(|()| integers(f, g, "n_past"))),
    (&["TRI"], |f, g| {
        g.set("kind", ["upper_diag", "upper", "lower_diag", "lower"][f.choice("tri_type", 4)?]);
        alike(f, g, "a")
    }),
    (&["FILL"], |f, g| alike(f, g, "a").and_then(|()| floats(f, g, "c:value"))),
    (&["ARANGE"], |f, g| {
        g.set("dst", f.dtype("type")?);
        floats(f, g, "start stop step")
    }),
    (&["TIMESTEP_EMBEDDING"], |f, g| {
        alike(f, g, "a").and_then(|()| integers(f, g, "dim max_period"))
    }),
    (&["ACC"], acc),
    (&["SET"], set),
];

fn pad(f: &mut Fields, g: &mut Graph) -> Built {
    let a = tensor(f.dtype("type")?, f.shape("ne_a")?);
    let view = match f.choice("tfrm|v", 3)? {
        0 => a,
        1 => a.corner(a.ne.map(|size| size.div_ceil(2))),
        _ => a.permuted(Some([2, 1, 0, 3])),
    };
    g.input("a", view);
    for (side, keys) in [
        ("left", ["lp0", "lp1", "lp2", "lp3"]),
        ("right", ["rp0|pad_0", "rp1|pad_1", "rp2", "rp3"]),
    ] {
        let sizes: Result<Vec<_>, _> = keys.iter().map(|key| f.size_or(key, 0)).collect();
        g.set(side, list(&sizes?));
    }
    g.set("circular", f.flag("circular")?);
    Ok(())
}

/// With `stride_dim`, `b` starts at the second row of a tensor that is one longer in that dim.
fn acc(f: &mut Fields, g: &mut Graph) -> Built {
    let dtype = f.dtype("type")?;
    let mut b = tensor(dtype, f.shape("ne_b")?);
    if let dim @ 1..=3 = f.or("stride_dim", -1)? {
        let mut whole = b.ne;
        whole[dim as usize] += 1;
        b = b.within(whole).offset(b.ne[0]);
    }
    g.input("a", tensor(dtype, f.shape("ne_a")?));
    g.input("b", b);
    Ok(())
}

/// The dims below `dim` of `a` are twice those of `b`, which goes in packed, from their middle on.
fn set(f: &mut Fields, g: &mut Graph) -> Built {
    let (b, dims) = (tensor(f.dtype("type_src")?, f.shape("ne")?), f.choice("dim", 5)?);
    let a = tensor(
        f.dtype("type_dst")?,
        times(b.ne, std::array::from_fn(|dim| if dim < dims { 2 } else { 1 })),
    );
    let (View { nb: outer, .. }, View { nb: inner, .. }) =
        (a.layout.place(a.dtype, a.ne)?.0, b.layout.place(b.dtype, b.ne)?.0);
    g.input("a", a);
    g.input("b", b);
    (1..4).for_each(|dim| g.set(&format!("nb{dim}"), inner[dim]));
    g.set("offset", (0..dims).map(|dim| b.ne[dim] / 2 * outer[dim]).sum::<usize>());
    g.in_place_if(f.flag("inplace")?);
    Ok(())
}

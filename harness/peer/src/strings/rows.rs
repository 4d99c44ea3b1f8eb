//! Norms, sums and sorts.

use super::{Built, Translation, alike, integers};
use crate::{
    fields::Fields,
    graph::{Graph, tensor},
};

pub const OPS: &[Translation] = &[
    (&["NORM", "RMS_NORM", "L2_NORM"], norm),
    (&["SUM_ROWS", "MEAN"], sum_rows),
    (&["ARGSORT"], |f, g| {
        alike(f, g, "a")?;
        g.set("order", if f.flag("order")? { "desc" } else { "asc" });
        Ok(())
    }),
    (&["TOP_K"], |f, g| {
        alike(f, g, "a")?;
        g.set("k", f.size("k")?);
        g.set("fill", if f.flag("ties")? { "ties" } else { "exact" });
        Ok(())
    }),
    (&["GROUP_NORM"], |f, g| {
        g.set("eps", f.or("eps", 1e-6f32)?);
        alike(f, g, "a").and_then(|()| integers(f, g, "num_groups:n_groups"))
    }),
    (&["SUM", "CUMSUM", "ARGMAX"], |f, g| {
        g.input("a", tensor(f.dtype("type")?, f.shape("ne")?).permuted(f.axes("permute")?));
        Ok(())
    }),
];

fn norm(f: &mut Fields, g: &mut Graph) -> Built {
    let (dtype, ne @ [ne0, ne1, ne2, ne3]) = (f.dtype("type")?, f.shape("ne")?);
    let mut a = if f.flag("noncontig_rows")? {
        tensor(dtype, [ne1, ne0, ne2, ne3]).transposed()
    } else {
        tensor(dtype, ne)
    };
    if f.flag("v")? {
        a = a.corner(ne.map(|size| size / 2));
    }
    g.input("a", a);
    g.set("eps", f.or("eps", 1e-12f32)?);
    g.in_place_if(f.flag("inplace")?);
    Ok(())
}

fn sum_rows(f: &mut Fields, g: &mut Graph) -> Built {
    let mut a = tensor(f.dtype("type")?, f.shape("ne")?);
    if f.flag("slice")? {
        // Every other plane, from the second cube on.
        let [ne0, ne1, ne2, ne3] = a.ne;
        let (plane, cube) = (ne0 * ne1, (ne0 * ne1).saturating_mul(ne2));
        a = tensor(a.dtype, [ne0, ne1, ne2 / 2, ne3.saturating_sub(1)])
            .strided([1, ne0, plane.saturating_mul(2), cube])
            .offset(cube);
    }
    g.input("a", a.permuted(f.flag("permute")?.then_some([0, 2, 3, 1])));
    Ok(())
}

//! Backward ops, losses and optimisers.

use opconform_backend::DType::{F32, I32};

use super::{Built, Translation, alike, floats};
use crate::{
    fields::Fields,
    graph::{Graph, list, tensor, times},
};

pub const OPS: &[Translation] = &[
    // The peer prints an epsilon for SILU_BACK, which has none.
    (&["SILU_BACK"], |f, g| f.or("eps", 0f32).and_then(|_| alike(f, g, "grad x"))),
    (&["RMS_NORM_BACK"], |f, g| alike(f, g, "grad x").and_then(|()| floats(f, g, "eps"))),
    (&["SOFT_MAX_BACK"], |f, g| {
        alike(f, g, "grad y").and_then(|()| floats(f, g, "scale max_bias"))
    }),
    (&["REPEAT_BACK"], repeat_back),
    (&["GET_ROWS_BACK"], |f, g| {
        let [width, rows, picked, batch] = f.sizes(["n", "m", "r", "b"])?;
        let (ids, halved) = (tensor(I32, [picked, batch]), f.flag("v")?);
        // Only the rows of the gradient that have an index are read.
        let used = if halved { picked / 2 } else { picked };
        g.input("grad", tensor(f.dtype("type")?, [width, used, batch]));
        g.input("ids", if halved { ids.corner([used, batch, 1, 1]) } else { ids });
        g.set("dst", list(&[width, rows]));
        Ok(())
    }),
    (&["CROSS_ENTROPY_LOSS"], |f, g| alike(f, g, "logits labels")),
    (&["CROSS_ENTROPY_LOSS_BACK"], |f, g| {
        g.input("grad", tensor(F32, [1]));
        alike(f, g, "logits labels")
    }),
    (&["COUNT_EQUAL"], |f, g| {
        alike(f, g, "a b")?;
        let [a, b] = ["a", "b"].map(|name| g.step(format_args!("ARGMAX({name})")));
        g.step(format_args!("COUNT_EQUAL({a},{b})"));
        Ok(())
    }),
    (&["OPT_STEP_SGD"], |f, g| {
        g.input("settings", tensor(F32, [2]));
        alike(f, g, "a grad")
    }),
    (&["OPT_STEP_ADAMW"], |f, g| {
        g.input("settings", tensor(F32, [7]));
        alike(f, g, "a grad m v")
    }),
];

/// As a view, the gradient keeps half of each dim that repeats.
fn repeat_back(f: &mut Fields, g: &mut Graph) -> Built {
    let (ne, repeats) = (f.shape("ne")?, f.shape("nr")?);
    let grad = tensor(f.dtype("type")?, times(ne, repeats));
    let halved = times(ne, repeats.map(|repeats| repeats.div_ceil(2)));
    g.input("grad", if f.flag("v")? { grad.corner(halved) } else { grad });
    g.set("dst", list(&ne));
    Ok(())
}

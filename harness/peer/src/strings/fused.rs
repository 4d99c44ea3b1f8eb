//! The graphs that backends fuse.

use opconform_backend::{
    DType::{self, F16, F32, I32, I64},
    Shape,
};
use opconform_oracle::Invalid;

use super::{Built, Translation, attention::Rotation, products::chosen};
use crate::{
    fields::Fields,
    graph::{Graph, list, tensor, times},
};

pub const OPS: &[Translation] = &[
    (&["ROPE_SET_ROWS"], rope_set_rows),
    (&["RMS_NORM_MUL_ROPE"], rms_norm_mul_rope),
    (&["RMS_NORM_MUL_ADD"], rms_norm_mul_add),
    (&["ADD_RMS_NORM"], |f, g| {
        let (dtype, ne) = (f.dtype("type")?, f.shape("ne")?);
        g.input("a", tensor(dtype, enlarged(f, ne)?));
        g.input("b", tensor(dtype, ne));
        let sum = g.step("ADD(a,b)");
        g.step(format_args!("RMS_NORM({sum},eps={})", f.get::<f32>("eps")?));
        Ok(())
    }),
    (&["MUL_MAT_VEC_FUSION"], feed_forward),
];

/// ggml's `enum ggml_glu_op`, each with the parameters that the peer gives it.
const GLUS: [(&str, &str); 7] = [
    ("REGLU", ""),
    ("GEGLU", ""),
    ("SWIGLU", ""),
    ("SWIGLU_OAI", ""),
    ("GEGLU_ERF", ""),
    ("GEGLU_QUICK", ""),
    ("SWIGLU_CLAMP", ",limit=10"),
];

fn enlarged(f: &mut Fields, ne: Shape) -> Result<Shape, Invalid> {
    Ok(if f.flag("broadcast")? { times(ne, [2, 3, 3, 4]) } else { ne })
}

/// Rotates all the channels of `x`, which has shape `ne`. `scaling` goes to the multi-position modes.
fn rotate(
    g: &mut Graph,
    x: &str,
    ne: Shape,
    mode: usize,
    scaling: &str,
) -> Result<String, Invalid> {
    let Rotation { params, positions_per_token } = Rotation::new(mode, ne[0])?;
    g.input("pos", tensor(I32, [ne[2] * positions_per_token]));
    let params = params.map(|(key, value)| format!("{key}={value}")).join(",");
    Ok(g.step(format_args!(
        "ROPE({x},pos,{params}{})",
        if positions_per_token > 1 { scaling } else { "" }
    )))
}

/// Stores each token of `x` as one row of a cache of `rows` rows.
fn store(
    g: &mut Graph,
    x: &str,
    [ne0, ne1, tokens, _]: Shape,
    rows: usize,
    [dtype, index_type]: [DType; 2],
) {
    let (width, all) = (ne0 * ne1, (ne0 * ne1).saturating_mul(tokens));
    g.input("cache", tensor(dtype, [width, rows]));
    g.input("slots", tensor(index_type, [tokens]));
    let view = g
        .step(format_args!("VIEW({x},ne=[{width},{tokens}],strides={})", list(&[width, all, all])));
    g.step(format_args!("SET_ROWS(cache,{view},slots)"));
}

fn rope_set_rows(f: &mut Fields, g: &mut Graph) -> Built {
    let ne @ [ne0, ne1, tokens, batch] = f.shape("ne_a|ne")?;
    g.input("a", tensor(F32, [ne0, ne1, tokens]));
    let scaling = ",freq_scale=1.4245,ext_factor=0.7465,attn_factor=1.4245,beta_fast=1";
    let rotated = rotate(g, "a", ne, f.size("mode")?, scaling)?;
    store(g, &rotated, ne, tokens * batch, [f.dtype("type")?, f.dtype("type_idx")?]);
    Ok(())
}

fn rms_norm_mul_rope(f: &mut Fields, g: &mut Graph) -> Built {
    let ne @ [ne0, ne1, tokens, _] = f.shape("ne")?;
    let (adds, weighs, rotates) =
        (f.flag("multi_add")?, f.or("mul", 1)? == 1, f.or("rope", 1)? == 1);
    let (broadcast, mode, cache_type) =
        (f.flag("broadcast")?, f.size("mode")?, f.or("set_rows_type", F16)?);
    let (mut x, plane) = (g.input("a", tensor(F32, ne)), tensor(F32, [ne0, ne1, tokens]));
    if adds || (weighs && !broadcast) {
        g.input("b", plane);
    }
    if adds {
        g.input("c", plane);
        x = g.step("ADD(a,b)");
        x = g.step(format_args!("ADD({x},c)"));
    }
    x = g.step(format_args!("RMS_NORM({x},eps={})", f.get::<f32>("eps")?));
    if weighs {
        let weight = if broadcast { g.input("w", tensor(F32, [ne0])) } else { "b".into() };
        x = g.step(format_args!("MUL({x},{weight})"));
    }
    if rotates {
        x = rotate(g, &x, ne, mode, "")?;
    }
    if f.flag("set_rows")? {
        store(g, &x, ne, 2 * tokens, [cache_type, I64]);
    }
    Ok(())
}

fn rms_norm_mul_add(f: &mut Fields, g: &mut Graph) -> Built {
    let (dtype, ne) = (f.dtype("type")?, f.shape("ne")?);
    g.input("a", tensor(dtype, enlarged(f, ne)?));
    g.input("b", tensor(dtype, if f.flag("weight_broadcast")? { [ne[0], 1, 1, 1] } else { ne }));
    g.input("c", tensor(dtype, ne));
    let scalar = f.flag("post_mul")?.then(|| g.input("d", tensor(dtype, [1])));
    let more: &[&str] = if f.flag("multi_add")? { &["b", "c"] } else { &[] };
    let addends = ["b", "c"].into_iter().chain(scalar.as_deref()).chain(more.iter().copied());
    let sum =
        addends.fold(String::from("a"), |sum, addend| g.step(format_args!("ADD({sum},{addend})")));
    let norm = g.step(format_args!("RMS_NORM({sum},eps={})", f.get::<f32>("eps")?));
    let weighted = g.step(format_args!("MUL({norm},b)"));
    let out = match f.flag("alias_rms_input")? {
        true => g.step(format_args!("ADD({sum},{weighted})->{sum}")),
        false => g.step(format_args!("ADD({weighted},c)")),
    };
    if scalar.is_some() {
        g.step(format_args!("MUL({out},d)"));
    }
    Ok(())
}

/// An up projection and perhaps a gate, each with its scale and bias, dense or with experts.
fn feed_forward(f: &mut Fields, g: &mut Graph) -> Built {
    let (dtype, (glu, glu_params)) = (f.dtype("type")?, GLUS[f.choice("glu_op", GLUS.len())?]);
    let [tokens, n, k, experts, used] = f.sizes(["m", "n", "k", "n_mats", "n_used"])?;
    let (routed, shared) = (f.flag("use_id")?, f.flag("b")?);
    let (biased, gated, scaled) =
        (f.flag("with_bias")?, f.flag("with_gate")?, f.flag("with_lane_scale")?);
    let [b2, b3] = f.sizes_or("batch_dims", [1, 1])?;
    if routed {
        g.input("x", tensor(F32, [k, if shared { 1 } else { used }, tokens]));
        g.input("ids", chosen(experts, used, tokens));
    } else {
        g.input("x", tensor(F32, [k, tokens, b2, b3]));
    }
    let mut lane = |name: &str| {
        g.input(name, tensor(dtype, if routed { [k, n, experts, 1] } else { [k, n, b2, b3] }));
        let mut y = g.step(if routed {
            format!("MUL_MAT_ID({name},x,ids)")
        } else {
            format!("MUL_MAT({name},x)")
        });
        if scaled {
            let mut scale =
                g.input(&format!("{name}_scale"), tensor(F32, [if routed { experts } else { 1 }]));
            if routed {
                scale = g.step(format_args!("RESHAPE({scale},ne=[1,{experts}])"));
                scale = g.step(format_args!("REPEAT({scale})->[1,{experts},{tokens}]"));
                scale = g.step(format_args!("GET_ROWS({scale},ids)"));
            }
            y = g.step(format_args!("MUL({y},{scale})"));
        }
        if biased {
            let bias = g.input(
                &format!("{name}_bias"),
                tensor(F32, if routed { [n, experts, 1, 1] } else { [n, 1, b2, b3] }),
            );
            y = g.step(if routed {
                format!("ADD_ID({y},{bias},ids)")
            } else {
                format!("ADD({y},{bias})")
            });
        }
        y
    };
    // ggml orders a graph by its operands, so the gate comes first.
    let (gate, mut y) = (gated.then(|| lane("gate")), lane("up"));
    if let Some(gate) = gate {
        y = g.step(format_args!("{glu}({gate},{y}{glu_params})"));
    }
    g.input("last", tensor(F32, if routed { [1, used, tokens, 1] } else { [n, 1, b2, b3] }));
    g.step(format_args!("{}({y},last)", if routed { "MUL" } else { "ADD" }));
    Ok(())
}

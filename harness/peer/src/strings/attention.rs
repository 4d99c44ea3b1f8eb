//! Attention, softmax and RoPE.

use opconform_backend::DType::{self, F16, F32, I32};
use opconform_oracle::Invalid;

use super::{Built, Translation, floats};
use crate::{
    fields::Fields,
    graph::{Graph, list, tensor, times},
};

pub const OPS: &[Translation] =
    &[(&["FLASH_ATTN_EXT"], attention), (&["SOFT_MAX"], soft_max), (&["ROPE", "ROPE_BACK"], rope)];

fn attention(f: &mut Fields, g: &mut Graph) -> Built {
    let key_size = f.size("hsk|hs")?;
    let value_size = if f.has("hsv") { f.size("hsv")? } else { key_size };
    let old_group = f.size_or("nr", 1)?;
    let ([kv_heads, kv, tokens], [group, batch]) =
        (f.sizes(["nh", "kv", "nb"])?, f.sizes_or("nr23", [old_group, 1])?);
    let key_type = f.dtype("type_K|type_KV")?;
    let value_type = f.or("type_V", key_type)?;
    let [key_len, value_len] = [(key_size, key_type), (value_size, value_type)]
        .map(|(size, dtype)| size.next_multiple_of(dtype.block_len()));
    // K and V were views of a cache twice as long before that became a choice.
    let (axes, in_cache) = (f.axes("permute")?.unwrap_or([0, 1, 2, 3]), f.or("kv_view", 1)? == 1);
    let permuted = |dtype: DType, ne: [usize; 4], is_view: bool| {
        let mut stored = ne;
        axes.into_iter().zip(ne).for_each(|(axis, size)| stored[axis] = size);
        tensor(dtype, stored).within_if(is_view, [1, 2, 1, 1]).permuted(Some(axes))
    };

    g.input("q", permuted(F32, [key_len, tokens, kv_heads * group, batch], false));
    g.input("k", permuted(key_type, [key_len, kv, kv_heads, batch], in_cache));
    let (value_ne, shares_keys) = ([value_len, kv, kv_heads, batch], f.flag("v_is_view_of_k")?);
    let v = if shares_keys {
        g.view("k", value_ne, 0)
    } else {
        g.input("v", permuted(value_type, value_ne, in_cache))
    };
    let mask = if f.flag("mask")? {
        g.input("mask", tensor(F16, [kv, tokens, 1, batch]))
    } else {
        "_".into()
    };
    let sinks = if f.flag("sinks")? {
        g.input("sinks", tensor(F32, [kv_heads * group]))
    } else {
        "_".into()
    };
    let params = [
        ("scale", (key_size as f32).sqrt().recip().to_string()),
        ("max_bias", f.or("max_bias", 0f32)?.to_string()),
        ("logit_softcap", f.or("logit_softcap", 0f32)?.to_string()),
        ("prec", f.or("prec", String::from("def"))?.replace("def", "default")),
        ("n_kv_max", f.size_or("n_kv_max", 0)?.to_string()),
    ];
    if shares_keys {
        let params = params.map(|(key, value)| format!("{key}={value}")).join(",");
        g.step(format_args!("FLASH_ATTN_EXT(q,k,{v},{mask},{sinks},{params})"));
    } else {
        params.into_iter().for_each(|(key, value)| g.set(key, value));
    }
    Ok(())
}

fn soft_max(f: &mut Fields, g: &mut Graph) -> Built {
    // Before the mask could repeat by a factor, one plane of it served all.
    let has_planes = f.has("nr23");
    let (ne, [r2, r3], mask_type) =
        (f.shape("ne")?, f.sizes_or("nr23", [1, 1])?, f.or("m_prec", F32)?);
    g.input("a", tensor(f.dtype("type")?, times(ne, [1, 1, r2, r3])));
    if f.flag("mask")? {
        g.input("mask", tensor(mask_type, if has_planes { ne } else { [ne[0], ne[1], 1, 1] }));
    }
    if f.flag("sinks")? {
        g.input("sinks", tensor(F32, [ne[2] * r2]));
    }
    g.in_place_if(f.flag("inplace")?);
    floats(f, g, "scale max_bias")
}

/// How the peer rotates `n_dims` channels in the mode with ggml's number `mode`.
pub struct Rotation {
    pub params: [(&'static str, String); 3],
    pub positions_per_token: usize,
}

impl Rotation {
    pub fn new(mode: usize, n_dims: usize) -> Result<Self, Invalid> {
        let (third, quarter) = (n_dims / 3, n_dims / 4);
        let (name, n_dims, sections) = match mode {
            0 => ("normal", n_dims, [0; 4]),
            2 => ("neox", n_dims, [0; 4]),
            8 => ("mrope", n_dims, [third, third, third, 0]),
            40 => ("imrope", n_dims, [third, third, third, 0]),
            24 => ("vision", n_dims / 2, [quarter, quarter, 0, 0]),
            _ => return Err(Invalid(format!("`mode={mode}` is no mode of RoPE"))),
        };
        let params =
            [("mode", name.into()), ("n_dims", n_dims.to_string()), ("sections", list(&sections))];
        Ok(Self { params, positions_per_token: if mode < 8 { 1 } else { 4 } })
    }
}

fn rope(f: &mut Fields, g: &mut Graph) -> Built {
    let (a, n_dims) = (tensor(f.dtype("type")?, f.shape("ne_a")?), f.size("n_dims")?);
    let rotation = Rotation::new(f.size("mode")?, n_dims)?;
    let view = match f.choice("v", 3)? {
        2 => a.within_if(true, [2, 1, 1, 1]).offset(a.ne[0]),
        view => a.within_if(view == 1, [2, 4, 3, 1]),
    };
    g.input("a", view);
    g.input("pos", tensor(I32, [a.ne[2] * rotation.positions_per_token]));
    g.values(0.0, f.size("n_ctx")? as f64 - 1.0);
    if f.flag("ff")? {
        g.input("factors", tensor(F32, [n_dims / 2]));
    }
    rotation.params.into_iter().for_each(|(key, value)| g.set(key, value));
    g.set("beta_fast", 1);
    g.set("n_offs", f.size_or("n_offs", 0)?);
    // The peer prints this field for the backward op too, which has no form in place.
    g.in_place_if(f.flag("inplace")? && g.label() == "ROPE");
    floats(f, g, "fs:freq_scale ef:ext_factor af:attn_factor")
}

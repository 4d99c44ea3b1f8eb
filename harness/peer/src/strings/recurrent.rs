//! State-space models, linear attention, and DeepSeek's indexer and hyper-connections.

use opconform_backend::DType::{F16, F32, I32};

use super::{Built, Translation, floats, integers};
use crate::{
    fields::Fields,
    graph::{Graph, tensor},
};

/// The residual streams of the hyper-connections.
const STREAMS: usize = 4;

pub const OPS: &[Translation] = &[
    (&["SSM_CONV"], |f, g| {
        let dtype = f.dtype("type")?;
        g.input("x", tensor(dtype, f.shape("ne_a")?));
        g.input("kernel", tensor(dtype, f.shape("ne_b")?));
        Ok(())
    }),
    (&["SSM_SCAN"], scan),
    (&["RWKV_WKV6"], |f, g| linear_attention(f, g, "k v r tf td")),
    (&["RWKV_WKV7"], |f, g| linear_attention(f, g, "r w k v a b")),
    (&["GATED_LINEAR_ATTN"], |f, g| linear_attention(f, g, "k v q g")),
    (&["GATED_DELTA_NET"], delta_net),
    (&["LIGHTNING_INDEXER"], |f, g| {
        let [size, heads, kv, tokens, streams] = f.sizes(["hsk", "nh", "kv", "nb", "ns"])?;
        g.input("q", tensor(F32, [size, heads, tokens, streams]));
        g.input("k", tensor(f.dtype("type_K")?, [size, 1, kv, streams]));
        g.input("weights", tensor(F32, [heads, tokens, 1, streams]));
        g.input("mask", tensor(F16, [kv, tokens, 1, f.size("nm")?]));
        Ok(())
    }),
    (&["DSV4_HC_COMB"], |f, g| {
        let mixes = (2 + STREAMS) * STREAMS;
        g.input("mixes", tensor(F32, [mixes, f.size("n_tokens")?]));
        g.input("scale", tensor(F32, [3]));
        g.input("base", tensor(F32, [mixes]));
        integers(f, g, "n_iter").and_then(|()| floats(f, g, "eps"))
    }),
    (&["DSV4_HC_PRE"], |f, g| {
        let ([width, tokens], streams) = (f.sizes(["n_embd", "n_tokens"])?, f.size_or("n_hc", 4)?);
        let gated = f.flag("gated")?;
        g.input("x", tensor(F32, [width, streams, tokens]));
        g.input(
            "weights",
            tensor(F32, if gated { [width, streams, tokens] } else { [streams, tokens, 1] }),
        );
        g.set("gated", gated);
        g.set("scale", if gated { (streams as f32).recip() } else { 1.0 });
        Ok(())
    }),
    (&["DSV4_HC_POST"], |f, g| {
        let [width, tokens] = f.sizes(["n_embd", "n_tokens"])?;
        g.input("x", tensor(F32, [width, tokens]));
        g.input("residual", tensor(F32, [width, STREAMS, tokens]));
        let mut post = g.input("post", tensor(F32, [STREAMS, tokens]));
        let comb = if f.flag("identity")? {
            "_".into()
        } else {
            g.input("comb", tensor(F32, [STREAMS, STREAMS, tokens]))
        };
        if f.flag("gated")? {
            post = g.step("SCALE(post,scale=0.25)");
            post = g.step(format_args!("SIGMOID({post})"));
            post = g.step(format_args!("SCALE({post},scale=2)"));
        }
        g.step(format_args!("DSV4_HC_POST(x,residual,{post},{comb})"));
        Ok(())
    }),
];

fn scan(f: &mut Fields, g: &mut Graph) -> Built {
    let dtype = f.dtype("type")?;
    let [size, width, heads, groups, tokens, sequences] =
        f.sizes(["d_state", "head_dim", "n_head", "n_group", "n_seq_tokens", "n_seqs"])?;
    let (x, grouped) = ([width, heads, tokens, sequences], [size, groups, tokens, sequences]);
    g.input("state", tensor(dtype, [size, width, heads, sequences]));
    g.input("dt", tensor(dtype, [heads, tokens, sequences]));
    g.input("a", tensor(dtype, [if width > 1 { 1 } else { size }, heads]));
    if f.flag("weak_decay")? {
        g.values(-0.02, -0.005);
    }
    g.input("ids", tensor(I32, [sequences]));
    let [x, b, c] = if f.flag("xbc_overlap")? {
        let cube = (size * heads).saturating_mul(tokens);
        g.input("xbc", tensor(dtype, [size, heads, tokens, 2 * sequences]));
        [(x, 1), (grouped, 0), (grouped, 2)]
            .map(|(ne, cubes)| g.view("xbc", ne, cube.saturating_mul(cubes)))
    } else {
        [("x", x), ("b", grouped), ("c", grouped)]
            .map(|(name, ne)| g.input(name, tensor(dtype, ne)))
    };
    g.step(format_args!("SSM_SCAN(state,{x},dt,a,{b},{c},ids,snapshots={})", f.size_or("K", 1)?));
    Ok(())
}

fn linear_attention(f: &mut Fields, g: &mut Graph, operands: &str) -> Built {
    let (dtype, [size, heads, tokens, sequences]) =
        (f.dtype("type")?, f.sizes(["head_size", "head_count", "n_seq_tokens", "n_seqs"])?);
    for name in operands.split(' ') {
        g.input(
            name,
            tensor(dtype, [size, heads, if name == "tf" { 1 } else { tokens * sequences }]),
        );
    }
    g.input("state", tensor(dtype, [size.saturating_mul(size * heads), sequences]));
    if g.label() == "GATED_LINEAR_ATTN" {
        g.set("scale", (size as f32).sqrt().recip());
    }
    Ok(())
}

fn delta_net(f: &mut Fields, g: &mut Graph) -> Built {
    let (dtype, [size, key_heads, tokens, sequences]) =
        (f.dtype("type")?, f.sizes(["head_size", "head_count", "n_seq_tokens", "n_seqs"])?);
    let (heads, permuted) = (key_heads * f.size_or("v_repeat", 1)?, f.flag("permuted")?);
    for (name, heads) in [("q", key_heads), ("k", key_heads), ("v", heads)] {
        let mut operand = tensor(dtype, [size, heads, tokens, sequences]);
        operand.layout.order = if permuted { [0, 2, 1, 3] } else { [0, 1, 2, 3] };
        g.input(name, operand);
    }
    g.input("g", tensor(dtype, [if f.flag("kda")? { size } else { 1 }, heads, tokens, sequences]));
    g.input("beta", tensor(dtype, [1, heads, tokens, sequences]));
    g.input("state", tensor(dtype, [size, size, heads, sequences]));
    let [q, k] = ["q", "k"].map(|name| g.step(format_args!("L2_NORM({name})")));
    g.step(format_args!(
        "GATED_DELTA_NET({q},{k},v,g,beta,state,snapshots={})",
        f.size_or("K", 1)?
    ));
    Ok(())
}

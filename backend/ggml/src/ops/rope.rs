//! Rotary position embeddings.

use super::{Mapping, Operands, Recipe, build, map};

/// The bit of the mode that says that positions come in sections, `GGML_ROPE_TYPE_MROPE`.
const SECTIONED: i32 = 8;

pub const OPS: &[Mapping] = &[
    map(&["ROPE"], |c| rope(c, "ggml_rope_ext", "ggml_rope_multi")),
    map(&["ROPE_BACK"], |c| rope(c, "ggml_rope_ext_back", "ggml_rope_multi_back")),
];

fn rope(c: &Operands, plain: &'static str, sectioned: &'static str) -> Recipe {
    let [a, pos, factors] = [0, 1, 2].map(|index| c.src(index));
    let [dims, mode, ctx, offset] = ["n_dims", "mode", "n_ctx_orig", "n_offs"].map(|n| c.int(n));
    let [base, scale, ext, attn, fast, slow] =
        ["freq_base", "freq_scale", "ext_factor", "attn_factor", "beta_fast", "beta_slow"]
            .map(|name| c.float(name));
    let recipe = if mode & SECTIONED == 0 {
        build(plain, (a, pos, factors, dims, mode, ctx, base, scale, ext, attn, fast, slow))
    } else {
        let parts = c.ints("sections");
        build(
            sectioned,
            (a, pos, factors, dims, parts, mode, ctx, base, scale, ext, attn, fast, slow),
        )
    };
    recipe.then_if(offset != 0, "ggml_rope_set_offset", (offset,))
}

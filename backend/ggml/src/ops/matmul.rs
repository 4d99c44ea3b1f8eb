//! Matrix products.

use super::{Mapping, build, layouts::Layout, map};

/// `GGML_PREC_F32`.
const PREC_F32: i32 = 10;
/// `GGML_HINT_SRC0_IS_HADAMARD`.
const HINT_HADAMARD: i32 = 1;

pub const OPS: &[Mapping] = &[map(&["MUL_MAT"], |c| {
    let set_prec =
        if c.exports("ggml_prec_set_acc") { "ggml_prec_set_acc" } else { "ggml_mul_mat_set_prec" };
    build("ggml_mul_mat", (c.src(0), c.src(1)))
        .needs(Layout::NotTransposed, &[0])
        .then_if(c.choice("prec") == "f32", set_prec, (PREC_F32,))
        .then_if(c.choice("hint") == "hadamard", "ggml_mul_mat_set_hint", (HINT_HADAMARD,))
})];

//! Ops that work on each element alone, or on matching elements of two operands.

use super::{Mapping, Operands, Recipe, build, layouts::Layout, map};
use crate::version::Version;

/// The ops that ggml runs as `GGML_OP_UNARY`.
#[rustfmt::skip]
const UNARY: &[&str] = &[
    "ABS", "CEIL", "ELU", "EXP", "EXPM1", "FLOOR", "GELU", "GELU_ERF", "GELU_QUICK", "HARDSIGMOID",
    "HARDSWISH", "NEG", "RELU", "ROUND", "SGN", "SIGMOID", "SILU", "SOFTPLUS", "STEP", "TANH",
    "TRUNC",
];

pub const OPS: &[Mapping] = &[
    map(&["ADD", "SUB", "MUL", "DIV"], |c| build(c.namesake(), (c.src(0), c.src(1)))),
    map(&["ADD_ID"], |c| build("ggml_add_id", (c.src(0), c.src(1), c.src(2)))),
    map(&["SQR", "SQRT", "LOG", "SIN", "COS"], |c| build(c.namesake(), (c.src(0),))),
    map(UNARY, |c| {
        let layout = if c.since(Version(0, 9, 7)) { Layout::PackedRows } else { Layout::EvenRows };
        build(c.namesake(), (c.src(0),)).needs(layout, &[0])
    }),
    map(&["SCALE"], |c| {
        build("ggml_scale_bias", (c.src(0), c.float("scale"), c.float("bias")))
            .needs(Layout::Padded1d, &[0])
    }),
    map(&["LEAKY_RELU"], |c| {
        let in_place = c.needs_in_place_builder();
        let recipe = build("ggml_leaky_relu", (c.src(0), c.float("slope"), in_place));
        if in_place { recipe.over_src(0) } else { recipe }
    }),
    map(&["CLAMP"], |c| {
        let recipe = build("ggml_clamp", (c.src(0), c.float("min"), c.float("max")));
        if c.exports("ggml_clamp_inplace") { recipe } else { recipe.over_src(0) }
    }),
    map(&["XIELU"], |c| {
        let [alpha_n, alpha_p, beta, eps] =
            ["alpha_n", "alpha_p", "beta", "eps"].map(|name| c.float(name));
        build("ggml_xielu", (c.src(0), alpha_n, alpha_p, beta, eps))
    }),
    map(&["REGLU", "GEGLU", "GEGLU_ERF", "GEGLU_QUICK", "SWIGLU"], gated),
    map(&["SWIGLU_OAI"], |c| {
        build("ggml_swiglu_oai", (c.src(0), c.src(1), c.float("alpha"), c.float("limit")))
            .only_if(!c.flag("swapped"), "ggml_swiglu_oai has no swapped form")
            .needs(Layout::EvenRows, &[0, 1])
    }),
    map(&["SWIGLU_CLAMP"], |c| {
        build("ggml_swiglu_clamp", (c.src(0), c.src(1), c.float("limit")))
            .only_if(!c.flag("swapped"), "ggml_swiglu_clamp has no swapped form")
            .needs(Layout::EvenRows, &[0, 1])
    }),
];

fn gated(c: &Operands) -> Recipe {
    let (name, swapped) = (c.namesake(), c.flag("swapped"));
    let recipe = if c.has(1) {
        build(name + "_split", (c.src(0), c.src(1)))
    } else {
        build(if swapped { name + "_swapped" } else { name }, (c.src(0),))
    };
    recipe.needs(Layout::EvenRows, &[0, 1])
}

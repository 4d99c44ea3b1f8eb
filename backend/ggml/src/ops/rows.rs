//! Ops that work on whole rows: norms, softmax, sums and sorts.

use opconform_backend::DType;

use super::{Mapping, build, layouts::Layout, map};

pub const OPS: &[Mapping] = &[
    map(&["NORM", "RMS_NORM", "L2_NORM"], |c| build(c.namesake(), (c.src(0), c.float("eps")))),
    map(&["GROUP_NORM"], |c| build(c.namesake(), (c.src(0), c.int("n_groups"), c.float("eps")))),
    map(&["SOFT_MAX"], |c| {
        build("ggml_soft_max_ext", (c.src(0), c.src(1), c.float("scale"), c.float("max_bias")))
            .needs(Layout::Contiguous, &[0, 1])
            .then_if(c.has(2), "ggml_soft_max_add_sinks", (c.src(2),))
    }),
    map(&["SUM", "SUM_ROWS", "MEAN", "ARGMAX"], |c| build(c.namesake(), (c.src(0),))),
    map(&["CUMSUM"], |c| {
        build("ggml_cumsum", (c.src(0),))
            .only_if(c.dst_view().dtype == DType::F32, "ggml_cumsum takes only f32")
    }),
    map(&["ARGSORT"], |c| {
        build("ggml_argsort", (c.src(0), i32::from(c.choice("order") == "desc")))
    }),
    map(&["TOP_K"], |c| {
        // Before the two were told apart, `ggml_top_k` made a sort and a view of it.
        build("ggml_top_k", (c.src(0), c.int("k")))
            .only_if(c.exports("ggml_argsort_top_k"), "this build of ggml has no TOP_K op")
    }),
];

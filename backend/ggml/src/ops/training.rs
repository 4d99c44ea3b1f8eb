//! Backward ops, losses and optimisers.

use super::{Mapping, build, map, map_with_dst};

pub const OPS: &[Mapping] = &[
    map(&["SILU_BACK", "CROSS_ENTROPY_LOSS", "COUNT_EQUAL"], |c| {
        build(c.namesake(), (c.src(0), c.src(1)))
    }),
    map(&["RMS_NORM_BACK"], |c| build(c.namesake(), (c.src(0), c.src(1), c.float("eps")))),
    map(&["SOFT_MAX_BACK"], |c| {
        build("ggml_soft_max_ext_back", (c.src(0), c.src(1), c.float("scale"), c.float("max_bias")))
    }),
    // These two take a tensor only for its shape.
    map_with_dst(&["REPEAT_BACK"], |c| build(c.namesake(), (c.src(0), c.dst()))),
    map_with_dst(&["GET_ROWS_BACK"], |c| build(c.namesake(), (c.src(0), c.src(1), c.dst()))),
    map(&["CROSS_ENTROPY_LOSS_BACK"], |c| build(c.namesake(), (c.src(0), c.src(1), c.src(2)))),
    map(&["OPT_STEP_SGD"], |c| build(c.namesake(), (c.src(0), c.src(1), c.src(2))).training()),
    map(&["OPT_STEP_ADAMW"], |c| {
        build(c.namesake(), (c.src(0), c.src(1), c.src(2), c.src(3), c.src(4))).training()
    }),
];

//! State-space models and linear attention.

use super::{Mapping, build, layouts::Layout, map};
use crate::version::Version;

const NO_SNAPSHOTS: &str = "this build of ggml keeps only the last state";

pub const OPS: &[Mapping] = &[
    map(&["SSM_CONV"], |c| build("ggml_ssm_conv", (c.src(0), c.src(1)))),
    map(&["SSM_SCAN"], |c| {
        let ([state, x, dt, a, b, readout, ids], kept) =
            (std::array::from_fn(|index| c.src(index)), c.int("snapshots"));
        let recipe = match c.since(Version(0, 20, 0)) {
            true => build(c.namesake(), (state, x, dt, a, b, readout, ids, i64::from(kept))),
            false => build(c.namesake(), (state, x, dt, a, b, readout, ids))
                .only_if(kept == 1, NO_SNAPSHOTS),
        };
        recipe.needs(Layout::Contiguous, &[0, 2, 3]).needs(Layout::PackedRows, &[1, 4, 5])
    }),
    map(&["GATED_DELTA_NET"], |c| {
        let ([q, k, v, g, beta, state], kept) =
            (std::array::from_fn(|index| c.src(index)), c.int("snapshots"));
        let recipe = match c.since(Version(0, 15, 0)) {
            true => build(c.namesake(), (q, k, v, g, beta, state, i64::from(kept))),
            false => build(c.namesake(), (q, k, v, g, beta, state))
                .only_if(kept == 1, NO_SNAPSHOTS)
                .only_if(
                    !c.since(Version(0, 12, 0)),
                    "ggml 0.12 to 0.14 take the state in another shape",
                ),
        };
        recipe.needs(Layout::PackedRows, &[0, 1, 2]).needs(Layout::Contiguous, &[3, 4, 5])
    }),
    map(&["RWKV_WKV6"], |c| {
        let [k, v, r, bonus, decay, state] = std::array::from_fn(|index| c.src(index));
        build(c.namesake(), (k, v, r, bonus, decay, state))
            .needs(Layout::Contiguous, &[0, 1, 2, 3, 4, 5])
    }),
    map(&["RWKV_WKV7"], |c| {
        let [r, w, k, v, a, b, state] = std::array::from_fn(|index| c.src(index));
        build(c.namesake(), (r, w, k, v, a, b, state))
            .needs(Layout::Contiguous, &[0, 1, 2, 3, 4, 5, 6])
    }),
    map(&["GATED_LINEAR_ATTN"], |c| {
        let [k, v, q, g, state] = std::array::from_fn(|index| c.src(index));
        build(c.namesake(), (k, v, q, g, state, c.float("scale")))
            .needs(Layout::Contiguous, &[0, 1, 2, 3, 4])
    }),
];

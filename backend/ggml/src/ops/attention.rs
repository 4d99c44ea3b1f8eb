//! Fused attention, and DeepSeek's indexer and hyper-connections.

use opconform_backend::DType;

use super::{Mapping, build, layouts::Layout, map, matmul::with_prec};

pub const OPS: &[Mapping] = &[
    map(&["FLASH_ATTN_EXT"], |c| {
        let [q, k, v, mask, sinks] = [0, 1, 2, 3, 4].map(|index| c.src(index));
        let [scale, max_bias, softcap] =
            ["scale", "max_bias", "logit_softcap"].map(|name| c.float(name));
        let recipe = build(c.namesake(), (q, k, v, mask, scale, max_bias, softcap))
            .needs(Layout::Contiguous, &[3])
            .only_if(
                !c.has(3) || c.src_view(3).dtype == DType::F16,
                "ggml's attention takes only an f16 mask",
            )
            .then_if(c.has(4), "ggml_flash_attn_ext_add_sinks", (sinks,))
            .then_if(
                c.int("n_kv_max") != 0,
                "ggml_flash_attn_ext_set_n_kv_max",
                (c.int("n_kv_max"),),
            );
        with_prec(c, recipe, "ggml_flash_attn_ext_set_prec")
    }),
    map(&["LIGHTNING_INDEXER", "DSV4_HC_POST"], |c| {
        build(c.namesake(), (c.src(0), c.src(1), c.src(2), c.src(3)))
    }),
    map(&["DSV4_HC_COMB"], |c| {
        build(c.namesake(), (c.src(0), c.src(1), c.src(2), c.float("eps"), c.int("n_iter")))
    }),
    map(&["DSV4_HC_PRE"], |c| match c.flag("gated") {
        true => build("ggml_dsv4_hc_pre_gated", (c.src(0), c.src(1), c.float("scale"))),
        false => build("ggml_dsv4_hc_pre", (c.src(0), c.src(1))),
    }),
];

//! Ops that move or convert elements.

use super::{Mapping, build, layouts::Layout, map, map_with_dst};

pub const OPS: &[Mapping] = &[
    map_with_dst(&["CPY"], |c| build("ggml_cpy", (c.src(0), c.dst())).over_dst()),
    map(&["DUP"], |c| build("ggml_dup", (c.src(0),))),
    map(&["CONT", "REPEAT"], |c| {
        let [ne0, ne1, ne2, ne3] = c.dst_ne();
        build(c.namesake() + "_4d", (c.src(0), ne0, ne1, ne2, ne3))
    }),
    map(&["GET_ROWS"], |c| build("ggml_get_rows", (c.src(0), c.src(1)))),
    map(&["SET_ROWS"], |c| {
        build("ggml_set_rows", (c.src(0), c.src(1), c.src(2)))
            .needs(Layout::PackedRows, &[0, 1])
            .over_src(0)
    }),
];

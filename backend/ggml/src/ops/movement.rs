//! Ops that move or convert elements.

use opconform_backend::View;

use super::{Mapping, Operands, Recipe, build, layouts::Layout, map, map_with_dst};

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
    map(&["CONCAT"], |c| build("ggml_concat", (c.src(0), c.src(1), c.int("dim")))),
    map(&["PAD"], |c| {
        let ([l0, l1, l2, l3], [r0, r1, r2, r3]) = (c.ints("left"), c.ints("right"));
        let builder = if c.flag("circular") { "ggml_pad_ext_circular" } else { "ggml_pad_ext" };
        build(builder, (c.src(0), l0, r0, l1, r1, l2, r2, l3, r3))
    }),
    map(&["PAD_REFLECT_1D"], |c| {
        build(c.namesake(), (c.src(0), c.int("p0"), c.int("p1"))).needs(Layout::Contiguous, &[0])
    }),
    map(&["ROLL"], |c| {
        let [by0, by1, by2, by3] = c.ints("shift");
        build("ggml_roll", (c.src(0), by0, by1, by2, by3)).needs(Layout::PackedRows, &[0])
    }),
    map(&["DIAG"], |c| build("ggml_diag", (c.src(0),))),
    map(&["DIAG_MASK_INF", "DIAG_MASK_ZERO"], |c| build(c.namesake(), (c.src(0), c.int("n_past")))),
    map(&["TRI"], |c| build("ggml_tri", (c.src(0), c.int("kind"))).needs(Layout::Contiguous, &[0])),
    map(&["FILL"], |c| {
        build("ggml_fill", (c.src(0), c.float("value"))).needs(Layout::Contiguous, &[0])
    }),
    map(&["ARANGE"], |c| {
        build("ggml_arange", (c.float("start"), c.float("stop"), c.float("step")))
    }),
    map(&["ACC"], |c| splice(c).needs(Layout::Contiguous, &[0])),
    map(&["SET"], splice),
];

/// The allocator never puts these over their source, so in place they have their own builder.
fn splice(c: &Operands) -> Recipe {
    let packed = View::contiguous(c.dst_view().dtype, c.dst_view().ne).nb;
    let stride = |dim: usize, name| match c.int(name) {
        0 => packed[dim],
        given => given as usize,
    };
    let (nb1, nb2, nb3) = (stride(1, "nb1"), stride(2, "nb2"), stride(3, "nb3"));
    let arguments = (c.src(0), c.src(1), nb1, nb2, nb3, c.int("offset") as usize);
    match c.overwrites(0) {
        true => build(c.namesake() + "_inplace", arguments).over_src(0),
        false => build(c.namesake(), arguments),
    }
}

//! Convolutions, pooling and resizing.

use super::{Mapping, Operands, Recipe, build, layouts::Layout, map};

/// `GGML_SCALE_FLAG_ALIGN_CORNERS` and `GGML_SCALE_FLAG_ANTIALIAS`.
const ALIGN_CORNERS: i32 = 1 << 8;
const ANTIALIAS: i32 = 1 << 9;

pub const OPS: &[Mapping] = &[
    map(&["CONV_2D"], |c| planar(c, "ggml_conv_2d_direct")),
    map(&["CONV_2D_DW"], depthwise),
    map(&["IM2COL"], |c| {
        let [s0, s1, p0, p1, d0, d1] = window_2d(c);
        build(
            "ggml_im2col",
            (c.src(0), c.src(1), s0, s1, p0, p1, d0, d1, c.flag("is_2d"), c.dst_view().dtype),
        )
    }),
    map(&["CONV_3D"], |c| {
        let ([s0, s1, s2, p0, p1, p2, d0, d1, d2], channels) = (window_3d(c), c.int("channels"));
        let [filters, batch] = [0, 1].map(|index| c.src_view(index).ne[3] as i32 / channels);
        build(
            "ggml_conv_3d_direct",
            (c.src(0), c.src(1), s0, s1, s2, p0, p1, p2, d0, d1, d2, channels, batch, filters),
        )
    }),
    map(&["IM2COL_3D"], |c| {
        let ([s0, s1, s2, p0, p1, p2, d0, d1, d2], channels) =
            (window_3d(c), i64::from(c.int("channels")));
        build(
            c.namesake(),
            (c.src(0), c.src(1), channels, s0, s1, s2, p0, p1, p2, d0, d1, d2, c.dst_view().dtype),
        )
    }),
    map(&["CONV_TRANSPOSE_1D"], |c| {
        let (padding, dilation) = (0, 1);
        build(c.namesake(), (c.src(0), c.src(1), c.int("s0"), padding, dilation))
    }),
    map(&["CONV_TRANSPOSE_2D"], |c| {
        build("ggml_conv_transpose_2d_p0", (c.src(0), c.src(1), c.int("s0")))
    }),
    map(&["COL2IM_1D"], |c| {
        build(c.namesake(), (c.src(0), c.int("s0"), c.int("channels"), c.int("p0")))
            .needs(Layout::Contiguous, &[0])
    }),
    map(&["POOL_1D"], |c| {
        build(c.namesake(), (c.src(0), c.int("kind"), c.int("k0"), c.int("s0"), c.int("p0")))
    }),
    map(&["POOL_2D"], |c| {
        let [kind, k0, k1, s0, s1, p0, p1] =
            ["kind", "k0", "k1", "s0", "s1", "p0", "p1"].map(|name| c.int(name));
        build(c.namesake(), (c.src(0), kind, k0, k1, s0, s1, p0 as f32, p1 as f32))
    }),
    map(&["UPSCALE"], |c| {
        let flag = |name, bit| if c.flag(name) { bit } else { 0 };
        let mode =
            c.int("mode") | flag("align_corners", ALIGN_CORNERS) | flag("antialias", ANTIALIAS);
        let [ne0, ne1, ne2, ne3] = c.dst_ne();
        build("ggml_interpolate", (c.src(0), ne0, ne1, ne2, ne3, mode))
    }),
    map(&["TIMESTEP_EMBEDDING"], |c| {
        build(c.namesake(), (c.src(0), c.int("dim"), c.int("max_period")))
    }),
];

fn window_2d(c: &Operands) -> [i32; 6] {
    ["s0", "s1", "p0", "p1", "d0", "d1"].map(|name| c.int(name))
}

fn window_3d(c: &Operands) -> [i32; 9] {
    ["s0", "s1", "s2", "p0", "p1", "p2", "d0", "d1", "d2"].map(|name| c.int(name))
}

fn planar(c: &Operands, builder: &'static str) -> Recipe {
    let [s0, s1, p0, p1, d0, d1] = window_2d(c);
    build(builder, (c.src(0), c.src(1), s0, s1, p0, p1, d0, d1))
}

/// An image with its channels innermost gets a result like that too.
fn depthwise(c: &Operands) -> Recipe {
    let (recipe, image, dst) = (planar(c, "ggml_conv_2d_dw_direct"), c.src_view(1), c.dst_view());
    let ([nb0, nb1, nb2, _], size) = (image.nb, image.dtype.block_bytes());
    if !(nb1 > nb0 && nb0 > nb2 && nb2 == size) {
        return recipe;
    }
    let [width, height, channels, _] = dst.ne;
    let strides =
        [channels, channels * width, 1, channels * width * height].map(|stride| stride * size);
    let agrees = dst.nb == strides && dst.offset == 0;
    recipe
        .permuted()
        .only_if(agrees, "ggml puts the result's channels innermost if the image's are")
}

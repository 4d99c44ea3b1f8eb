//! Convolutions, pooling and resizing.

use opconform_backend::DType::{BF16, F16, F32};
use opconform_oracle::Invalid;

use super::{Built, Translation, integers};
use crate::{
    fields::Fields,
    graph::{Graph, Tensor, list, tensor, times},
};

const PLANAR: &str = "s0 s1 p0 p1 d0 d1";
const SOLID: &str = "s0 s1 s2 p0 p1 p2 d0 d1 d2";
/// The memory order of an image, and of a kernel, with the channels innermost.
const IMAGE_CWHN: [usize; 4] = [2, 0, 1, 3];
const KERNEL_CWHN: [usize; 4] = [3, 2, 0, 1];

pub const OPS: &[Translation] = &[
    (&["IM2COL"], |f, g| {
        let (is_2d, (kernel, image)) = (f.flag("is_2D")?, unfolded(f, g)?);
        g.input("a", kernel);
        g.input("b", image);
        g.set("is_2d", is_2d);
        if !is_2d {
            // They mean nothing in one dim, and the peer gives zeros, which no window may have.
            f.sizes(["s1", "p1", "d1"])?;
        }
        integers(f, g, if is_2d { PLANAR } else { "s0 p0 d0" })
    }),
    (&["IM2COL_3D"], unfold_solid),
    (&["CONV_1D_DW"], depthwise_1d),
    (&["CONV_2D"], |f, g| {
        convolution(f, g)?;
        integers(f, g, "stride0:s0 stride1:s1 padding0:p0 padding1:p1 dilation0:d0 dilation1:d1")
    }),
    (&["CONV_2D_DW"], |f, g| {
        if convolution(f, g)? {
            g.set("dst", ":order(2,0,1,3)");
        }
        for (theirs, ours) in [("stride", "s"), ("padding", "p"), ("dilation", "d")] {
            let value = f.size(theirs)?;
            (0..2).for_each(|dim| g.set(&format!("{ours}{dim}"), value));
        }
        Ok(())
    }),
    (&["CONV_3D"], |f, g| {
        let channels = f.size("IC")?;
        let kernel = [f.size("KW")?, f.size("KH")?, f.size("KD")?, channels * f.size("OC")?];
        g.input(
            "a",
            tensor(f.dtype("type_kernel")?, kernel).offset(f.size_or("kernel_offset", 0)?),
        );
        g.input(
            "b",
            tensor(F32, [f.size("IW")?, f.size("IH")?, f.size("ID")?, channels * f.size("N")?]),
        );
        g.set("channels", channels);
        integers(f, g, SOLID)
    }),
    (&["CONV_TRANSPOSE_1D", "CONV_TRANSPOSE_2D"], |f, g| {
        convolution(f, g)?;
        g.set("s0", f.size("s0|stride")?);
        match (f.size_or("p0", 0)?, f.size_or("d0", 1)?) {
            (0, 1) => Ok(()),
            _ => Err(Invalid("a transposed convolution has no padding or dilation".into())),
        }
    }),
    (&["COL2IM_1D"], |f, g| {
        let channels = f.size("OC")?;
        g.input("a", tensor(f.dtype("type")?, [f.size("K")? * channels, f.size("T_in")?]));
        g.set("channels", channels);
        integers(f, g, "s0 p0")
    }),
    (&["POOL_1D"], |f, g| pool(f, g, "k0 s0 p0")),
    (&["POOL_2D"], |f, g| pool(f, g, "k0 k1 s0 s1 p0 p1")),
    (&["UPSCALE"], upscale),
];

/// Sets the result's type, and gives the kernel and the image.
fn unfolded(f: &mut Fields, g: &mut Graph) -> Result<(Tensor, Tensor), Invalid> {
    g.set("dst", f.dtype("dst_type")?);
    Ok((
        tensor(f.dtype("type_kernel")?, f.shape("ne_kernel")?),
        tensor(f.dtype("type_input")?, f.shape("ne_input")?),
    ))
}

/// The peer's last dims need not be multiples of the channels. ggml ignores the kernel's, and reads
/// only whole images.
fn unfold_solid(f: &mut Fields, g: &mut Graph) -> Built {
    let ((mut kernel, whole), channels) = (unfolded(f, g)?, f.size("IC")?);
    let margin = if f.flag("v")? { 2 } else { 0 };
    let mut ne = whole.ne.map(|size| size.saturating_sub(margin));
    ne[3] -= ne[3].checked_rem(channels).unwrap_or(0);
    kernel.ne[3] = kernel.ne[3].checked_next_multiple_of(channels).unwrap_or(0);
    g.input("a", kernel);
    g.input("b", if ne == whole.ne { whole } else { whole.corner(ne) });
    g.set("channels", channels);
    integers(f, g, SOLID)
}

/// ggml has no op for this: its builder unfolds each channel, and multiplies.
fn depthwise_1d(f: &mut Fields, g: &mut Graph) -> Built {
    let (dtype, [width, channels, batch, _]) = (f.dtype("type_kernel")?, f.shape("ne_input")?);
    let [s0, p0, d0] = f.sizes(["stride", "padding", "dilation"])?;
    g.input("kernel", tensor(dtype, f.shape("ne_kernel")?));
    g.input("x", tensor(F32, [width, 1, channels, batch]));
    let to = if dtype == BF16 { F32 } else { F16 };
    let patches =
        g.step(format_args!("IM2COL(kernel,x,s0={s0},p0={p0},d0={d0},is_2d=false)->{to}"));
    g.step(format_args!("MUL_MAT({patches},kernel)"));
    Ok(())
}

/// Adds the kernel and the image, and says whether their channels are innermost.
fn convolution(f: &mut Fields, g: &mut Graph) -> Result<bool, Invalid> {
    let mut kernel = tensor(f.or("type_kernel|kernel_type", F32)?, f.shape("ne_kernel")?);
    let (mut image, channels_first) = (tensor(F32, f.shape("ne_input")?), f.flag("cwhn")?);
    if channels_first {
        (kernel.layout.order, image.layout.order) = (KERNEL_CWHN, IMAGE_CWHN);
    }
    g.input("a", kernel.offset(f.size_or("kernel_offset", 0)?));
    g.input("b", image);
    Ok(channels_first)
}

fn pool(f: &mut Fields, g: &mut Graph, window: &str) -> Built {
    g.input("a", tensor(f.dtype("type_input")?, f.shape("ne_input")?));
    g.set("kind", f.get::<String>("pool_type")?);
    integers(f, g, window)
}

fn upscale(f: &mut Fields, g: &mut Graph) -> Built {
    let a: Tensor = tensor(f.dtype("type")?, f.shape("ne")?);
    let (a, factor) =
        (if f.flag("transpose")? { a.transposed() } else { a }, f.size_or("scale_factor", 1)?);
    g.input("a", a);
    g.set("dst", list(&f.sizes_or("ne_tgt", times(a.ne, [factor, factor, 1, 1]))?));
    let mode = f.or("mode", String::from("nearest"))?;
    // Older strings give the flags apart, or a mode with a flag as ggml's number for the two.
    let (mode, flags) = (mode.replace("513", "bilinear|antialias"), f.or("flags", String::new())?);
    let mut words =
        mode.split('|').chain(flags.split('|')).filter(|word| !["", "none"].contains(word));
    g.set("mode", words.next().unwrap_or_default());
    words.for_each(|flag| g.set(flag, true));
    Ok(())
}

//! Convolutions, and the ops that unfold an image for one or fold it back. `a` is the kernel, `b`
//! the image, and channels and batches follow the spatial dims.

use opconform_backend::Params;

use super::{
    mul_mat::{all_products, fill_weights},
    prelude::*,
    window::{DILATION as D, PADDING as P, Point, STRIDE as S, Window, transposed_source},
};
use crate::strided::element_index;

const PLANAR: &[Param] = &[S[0], S[1], P[0], P[1], D[0], D[1]];
/// In three dims the channels share dim 3 with the batch, so their number is a parameter.
const SOLID: &[Param] =
    &[S[0], S[1], S[2], P[0], P[1], P[2], D[0], D[1], D[2], Param::int("channels", 1, 1)];

pub const OPS: &[Op] = &[
    Op {
        work: planar_work,
        ..convolution(
            "CONV_2D",
            PLANAR,
            |call| convolved(call, 2),
            |call, out| convolve(call, out, 2),
        )
    },
    convolution("CONV_3D", SOLID, |call| convolved(call, 3), |call, out| convolve(call, out, 3)),
    Op { work: planar_work, ..convolution("CONV_2D_DW", PLANAR, depthwise_result, depthwise) },
    convolution(
        "CONV_TRANSPOSE_1D",
        &[S[0]],
        |call| transposed_result(call, 1),
        |call, out| transposed(call, out, 1),
    ),
    convolution(
        "CONV_TRANSPOSE_2D",
        &[S[0]],
        |call| transposed_result(call, 2),
        |call, out| transposed(call, out, 2),
    ),
    Op {
        params: &[S[0], S[1], P[0], P[1], D[0], D[1], Param::flag("is_2d", true)],
        footprint: Footprint::Operands,
        ..Op::new(
            "IM2COL",
            &["a", "b"],
            |call| unfolded(call, im2col_dims(call.params)),
            |call, out| {
                unfold(call, out, im2col_dims(call.params));
            },
        )
    },
    Op {
        params: SOLID,
        footprint: Footprint::Operands,
        ..Op::new(
            "IM2COL_3D",
            &["a", "b"],
            |call| unfolded(call, 3),
            |call, out| unfold(call, out, 3),
        )
    },
    Op {
        params: &[S[0], Param::int("channels", 1, 1), P[0]],
        ..Op::new("COL2IM_1D", &["a"], folded, fold)
    },
];

/// Each element of the result meets the whole filter of its channel.
fn planar_work(srcs: &Operands<View>, dst: &View) -> Work {
    let [filters] = srcs.first();
    Work::streaming(srcs, dst).summing(dst.elements(), filters.elements() / filters.ne[3])
}

const fn convolution(
    name: &'static str,
    params: &'static [Param],
    result: fn(&Signature) -> Inferred,
    reference: fn(&Inputs, &Output),
) -> Op {
    let fill = |request: &FillRequest| match (request.operand, request.fill) {
        (0, _) => fill_weights(request),
        (_, Fill::Extreme) => request.like(Fill::Ternary),
        _ => request.usual(),
    };
    Op { params, fill, ..Op::new(name, &["a", "b"], result, reference) }
}

fn im2col_dims(params: &Params) -> usize {
    if params.flag("is_2d") { 2 } else { 1 }
}

/// A kernel and an image whose first dims are spatial.
struct Geometry {
    window: Window,
    places: Point,
    channels: usize,
    filters: usize,
    batch: usize,
}

impl Geometry {
    fn new(params: &Params, dims: usize, kernel: Shape, image: Shape) -> Result<Self, Invalid> {
        let channels = if dims == 3 { params.size("channels") } else { image[dims] };
        let [filters, batch] = [kernel, image].map(|ne| ne[dims..].iter().product::<usize>());
        let agree = if dims == 3 {
            tiles(&[channels; 2], &[filters, batch])
        } else {
            kernel[dims] == channels
        };
        require!(
            agree && (dims > 1 || image[3] == 1),
            "the kernel and the image must agree in channels"
        );
        let window = Window::new(params, dims, &kernel, &image);
        Ok(Self {
            window,
            places: window.places()?,
            channels,
            filters: filters / channels,
            batch: batch / channels,
        })
    }

    fn of_signature(call: &Signature, dims: usize) -> Result<Self, Invalid> {
        let [a, b] = call.srcs.first();
        call.require_floats()?;
        Self::new(call.params, dims, a.ne, b.ne)
    }

    fn of_inputs(call: &Inputs, dims: usize) -> Self {
        let [a, b] = call.srcs.first();
        Self::new(call.params, dims, a.ne, b.ne).expect("the shape rule accepted this call")
    }

    fn patch_len(&self) -> usize {
        self.window.len() * self.channels
    }

    /// Element `at` of patch number `patch`. Patches go by place, then by batch.
    fn patch(&self, images: &[Approx], patch: usize, at: usize) -> Approx {
        let [width, height, depth] = self.places;
        let [x, y, z, batch] = element_index([width, height, depth, self.batch], patch);
        let (tap, channel) = (at % self.window.len(), at / self.window.len());
        self.window
            .read(images, batch * self.channels + channel, [x, y, z], tap)
            .unwrap_or_default()
    }
}

fn unfolded(call: &Signature, dims: usize) -> Inferred {
    let geometry = Geometry::of_signature(call, dims)?;
    let (dtype, len, [x, y, z]) =
        (call.dst_type.unwrap_or(DType::F32), geometry.patch_len(), geometry.places);
    require!(dtype.is_float(), "the destination must be a float");
    Ok((
        dtype,
        if dims == 1 {
            [len, x, geometry.batch, 1]
        } else {
            [len, x, y, z.saturating_mul(geometry.batch)]
        },
    ))
}

fn unfold(call: &Inputs, out: &Output, dims: usize) {
    let ([_, b], geometry) = (call.srcs.first(), Geometry::of_inputs(call, dims));
    let images = b.all().items;
    out.elements(|[at, i1, i2, i3]| {
        geometry.patch(&images, i1 + out.ne[1] * (i2 + out.ne[2] * i3), at)
    });
}

fn convolved(call: &Signature, dims: usize) -> Inferred {
    let Geometry { places: [x, y, z], filters, batch, .. } = Geometry::of_signature(call, dims)?;
    let [_, b] = call.srcs.first();
    Ok(if dims == 2 {
        (b.dtype, [x, y, filters, batch])
    } else {
        (DType::F32, [x, y, z, filters.saturating_mul(batch)])
    })
}

fn convolve(call: &Inputs, out: &Output, dims: usize) {
    let ([a, b], geometry) = (call.srcs.first(), Geometry::of_inputs(call, dims));
    let (images, places) = (b.all().items, geometry.places.iter().product::<usize>());
    let kernels =
        Array { ne: [geometry.patch_len(), geometry.filters, 1, 1], items: a.all().items };
    filter(call, out, &kernels, places, |batch, place, at| {
        geometry.patch(&images, batch * places + place, at)
    });
}

/// States a result of [places, filters, batch] in index order: the dot product of each row of
/// `kernels` with each patch. `patch` gives an element from its batch, place and position.
fn filter(
    call: &Inputs,
    out: &Output,
    kernels: &Array<Approx>,
    places: usize,
    patch: impl Fn(usize, usize, usize) -> Approx + Sync,
) {
    const PATCHES: usize = 256;
    let ([a], [len, filters, ..]) = (call.srcs.first(), kernels.ne);
    let (chunks, batches) =
        (places.div_ceil(PATCHES), out.ne.iter().product::<usize>() / places / filters);
    out.jobs(chunks * batches, places.min(PATCHES) * (len + filters), |job| {
        let (batch, first) = (job / chunks, job % chunks * PATCHES);
        let count = PATCHES.min(places - first);
        let patches =
            Array::from_fn([len, count, 1, 1], |[at, place, ..]| patch(batch, first + place, at));
        let products = all_products(call, a.dtype, kernels, &patches);
        for filter in 0..filters {
            let run: Vec<_> = (0..count).map(|place| products[[filter, place, 0, 0]]).collect();
            out.put_in_order((batch * filters + filter) * places + first, &run);
        }
    });
}

fn depthwise_result(call: &Signature) -> Inferred {
    let [a, b] = call.srcs.first();
    call.require_floats()?;
    require!(a.ne[2..] == [1, b.ne[2]], "the kernel needs one plane for each channel, along dim 3");
    let [x, y, _] = Window::new(call.params, 2, &a.ne, &b.ne).places()?;
    Ok((b.dtype, [x, y, b.ne[2], b.ne[3]]))
}

fn depthwise(call: &Inputs, out: &Output) {
    let [a, b] = call.srcs.first();
    let (window, kernels, images) =
        (Window::new(call.params, 2, &a.ne, &b.ne), a.all().items, b.all().items);
    out.elements(|[x, y, channel, batch]| {
        let kernel = kernels[channel * window.len()..][..window.len()].iter().enumerate();
        kernel
            .filter_map(|(tap, &w)| {
                Some(w * window.read(&images, batch * b.ne[2] + channel, [x, y, 0], tap)?)
            })
            .sum()
    });
}

/// The kernel is [taps.., filters, channels], and one stride serves every dim.
fn transposed_result(call: &Signature, dims: usize) -> Inferred {
    let [a, b] = call.srcs.first();
    call.require_floats()?;
    require!(a.ne[dims + 1] == b.ne[dims], "the kernel and the image must agree in channels");
    require!(dims == 2 || (a.ne[3], b.ne[2], b.ne[3]) == (1, 1, 1), "in one dim there is no batch");
    let spread = |dim: usize| {
        (b.ne[dim] - 1).saturating_mul(call.params.size("s0")).saturating_add(a.ne[dim])
    };
    Ok((
        DType::F32,
        if dims == 1 {
            [spread(0), a.ne[1], 1, 1]
        } else {
            [spread(0), spread(1), a.ne[2], b.ne[3]]
        },
    ))
}

fn transposed(call: &Inputs, out: &Output, dims: usize) {
    let ([a, b], stride) = (call.srcs.first(), call.params.size("s0"));
    let planar = |[ne0, ne1, ne2, ne3]: Shape| {
        if dims == 1 { [ne0, 1, ne1, ne2] } else { [ne0, ne1, ne2, ne3] }
    };
    let [weights, images] =
        [a, b].map(|operand| Array { ne: planar(operand.ne), items: operand.all().items });
    let ([width, height, filters, channels], [out_width, out_height, ..]) =
        (weights.ne, planar(out.ne));
    let taps = [width, height, channels, 1];
    let kernels = Array::from_fn([width * height * channels, filters, 1, 1], |[at, filter, ..]| {
        let [x, y, channel, _] = element_index(taps, at);
        weights[[x, y, filter, channel]]
    });
    filter(call, out, &kernels, out_width * out_height, |batch, place, at| {
        let [x, y, channel, _] = element_index(taps, at);
        let x = transposed_source(place % out_width, x, stride, images.ne[0]);
        let y = transposed_source(place / out_width, y, stride, images.ne[1]);
        x.zip(y).map_or(Approx::ZERO, |(x, y)| images[[x, y, channel, batch]])
    });
}

/// `a` is [taps * channels, steps], and `p0` is cropped from both ends of the result.
fn folded(call: &Signature) -> Inferred {
    let (dtype, [len, steps, ne2, ne3]) = call.like_first()?;
    let [stride, channels, crop] = ["s0", "channels", "p0"].map(|name| call.params.size(name));
    require!(
        len.is_multiple_of(channels) && (ne2, ne3) == (1, 1),
        "`a` must be a matrix with whole channels in each row"
    );
    let full = (steps - 1).saturating_mul(stride).saturating_add(len / channels);
    Ok((dtype, [full.saturating_sub(2 * crop), channels, 1, 1]))
}

fn fold(call: &Inputs, out: &Output) {
    let ([a], stride, crop) = (call.srcs.first(), call.params.size("s0"), call.params.size("p0"));
    let (columns, taps) = (a.all(), a.ne[0] / out.ne[1]);
    out.elements(|[at, channel, ..]| {
        let term = |tap| {
            Some(
                columns[[
                    channel * taps + tap,
                    transposed_source(at + crop, tap, stride, a.ne[1])?,
                    0,
                    0,
                ]],
            )
        };
        (0..taps).filter_map(term).sum()
    });
}

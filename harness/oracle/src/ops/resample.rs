//! Resizing a tensor to the destination's shape. Only dims 0 and 1 are interpolated; the others
//! always take the nearest element.

use super::prelude::*;

pub const OPS: &[Op] = &[Op {
    params: &[
        Param::choice("mode", &[("nearest", 0), ("bilinear", 1), ("bicubic", 2)]),
        Param::flag("align_corners", false),
        Param::flag("antialias", false),
    ],
    ..Op::new("UPSCALE", &["a"], result, reference)
}];

/// The coefficient of the cubic kernel, as in PyTorch.
const CUBIC: f64 = -0.75;

fn result(call: &Signature) -> Inferred {
    let ((dtype, ne), mode) = (call.like_first()?, call.params.choice("mode"));
    let (aligned, antialias) = (call.params.flag("align_corners"), call.params.flag("antialias"));
    require!(!antialias || (mode == "bilinear" && !aligned), "`antialias` is for plain bilinear");
    require!(!aligned || mode != "nearest", "`align_corners` needs interpolation");
    Ok((dtype, call.dst_ne.unwrap_or(ne)))
}

/// The source of position `at`, by exact arithmetic and by f32's. They differ only on a boundary,
/// where either is right.
fn nearest(at: usize, from: usize, to: usize) -> [usize; 2] {
    let exact = (at as u128 * from as u128 / to as u128) as usize;
    [exact, ((at as f32 / (to as f32 / from as f32)) as usize).min(from - 1)]
}

fn triangle(distance: Approx) -> Approx {
    (1.0 - distance.abs()).max(Approx::ZERO)
}

fn cubic(distance: Approx) -> Approx {
    let x = distance.abs().min(Approx::exact(2.0));
    match x.value <= 1.0 {
        true => ((CUBIC + 2.0) * x - (CUBIC + 3.0)) * x * x + 1.0,
        false => ((CUBIC * x - 5.0 * CUBIC) * x + 8.0 * CUBIC) * x - 4.0 * CUBIC,
    }
}

/// The sources of position `at` along one dim, with their weights. One more is listed on each side
/// than is needed, since a kernel's own rounding of the coordinate may reach it.
fn taps(call: &Inputs, at: usize, from: usize, to: usize) -> Vec<(usize, Approx)> {
    let aligned = call.params.flag("align_corners");
    let corners = usize::from(aligned && from > 1 && to > 1);
    let scale = Approx::exact((to - corners) as f64) / (from - corners) as f64;
    let shift = if aligned { 0.0 } else { 0.5 };
    let centre = (at as f64 + shift) / scale - shift;
    let around = |reach: f64| {
        (centre.value - reach).floor() as i64 - 1..=(centre.value + reach).ceil() as i64 + 1
    };
    let distance = |source: i64| (centre - source as f64).within_ulps(1.0);
    if call.params.flag("antialias") {
        let support = (1.0 / scale).max(Approx::ONE);
        let inside = around(support.value).filter(|source| (0..from as i64).contains(source));
        let taps: Vec<_> =
            inside.map(|source| (source as usize, triangle(distance(source) / support))).collect();
        let total: Approx = taps.iter().map(|tap| tap.1).sum();
        return taps.into_iter().map(|(source, weight)| (source, weight / total)).collect();
    }
    let (kernel, reach): (fn(Approx) -> Approx, _) =
        if call.params.choice("mode") == "bicubic" { (cubic, 1.0) } else { (triangle, 0.0) };
    around(reach)
        .map(|source| (source.clamp(0, from as i64 - 1) as usize, kernel(distance(source))))
        .collect()
}

fn reference(call: &Inputs, out: &Output) {
    let [a] = call.srcs.first();
    let (image, interpolates) = (a.all(), call.params.choice("mode") != "nearest");
    let along = |dim: usize| {
        (0..out.ne[dim])
            .filter(|_| interpolates)
            .map(move |at| taps(call, at, a.ne[dim], out.ne[dim]))
    };
    let (columns, rows): (Vec<_>, Vec<_>) = (along(0).collect(), along(1).collect());
    out.elements(|index| {
        let sources: [_; 4] =
            std::array::from_fn(|dim| nearest(index[dim], a.ne[dim], out.ne[dim]));
        let sample = |source @ [_, _, i2, i3]: Shape| {
            if !interpolates {
                return image[source];
            }
            let pairs = itertools::iproduct!(&rows[index[1]], &columns[index[0]]);
            pairs.map(|(&(y, down), &(x, across))| image[[x, y, i2, i3]] * across * down).sum()
        };
        let (exact, rounded) = (sources.map(|source| source[0]), sources.map(|source| source[1]));
        if exact == rounded { sample(exact) } else { sample(rounded).or(sample(exact)) }
    });
}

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

/// The sources that position `at` may take, the exact one first. There is a second only on a
/// boundary, which an f32 division may miss, and never for a whole factor or a power of two.
fn nearest(at: usize, from: usize, to: usize) -> Vec<usize> {
    let exact = (at as u128 * from as u128 / to as u128) as usize;
    if to.is_multiple_of(from) || (from.is_multiple_of(to) && (from / to).is_power_of_two()) {
        return vec![exact];
    }
    let position = at as f64 / (Approx::exact(to as f64) / from as f64);
    let ends = [position.value - position.error, position.value + position.error];
    let others = ends.into_iter().map(|end| (end as usize).min(from - 1));
    [exact].into_iter().chain(others.filter(|&source| source != exact)).collect()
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
    let sources: [Vec<_>; 4] = std::array::from_fn(|dim| {
        (0..out.ne[dim]).map(|at| nearest(at, a.ne[dim], out.ne[dim])).collect()
    });
    out.elements(|index| {
        let sample = |source @ [_, _, i2, i3]: Shape| {
            if !interpolates {
                return image[source];
            }
            let pairs = itertools::iproduct!(&rows[index[1]], &columns[index[0]]);
            pairs.map(|(&(y, down), &(x, across))| image[[x, y, i2, i3]] * across * down).sum()
        };
        let [s0, s1, s2, s3] = std::array::from_fn(|dim| &sources[dim][index[dim]]);
        let samples = itertools::iproduct!(s0, s1, s2, s3)
            .map(|(&i0, &i1, &i2, &i3)| sample([i0, i1, i2, i3]));
        samples.reduce(Approx::or).unwrap_or(Approx::ANY)
    });
}

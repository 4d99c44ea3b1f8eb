//! The maximum or the mean over a sliding window.

use opconform_backend::Params;

use super::{
    prelude::*,
    window::{PADDING as P, STRIDE as S, Window},
};

const KIND: Param = Param::choice("kind", &[("max", 0), ("avg", 1)]);
const K: [Param; 2] = [Param::int("k0", 2, 1), Param::int("k1", 2, 1)];

pub const OPS: &[Op] = &[
    Op {
        params: &[KIND, K[0], S[0], P[0]],
        ..Op::new("POOL_1D", &["a"], |call| result(call, 1), |call, out| pool(call, out, 1))
    },
    Op {
        params: &[KIND, K[0], K[1], S[0], S[1], P[0], P[1]],
        ..Op::new("POOL_2D", &["a"], |call| result(call, 2), |call, out| pool(call, out, 2))
    },
];

fn window(params: &Params, dims: usize, image: Shape) -> Window {
    let size: Vec<usize> = K[..dims].iter().map(|k| params.size(k.name)).collect();
    Window::new(params, dims, &size, &image)
}

fn result(call: &Signature, dims: usize) -> Inferred {
    let (_, mut ne) = call.like_first()?;
    let places = window(call.params, dims, ne).places()?;
    ne[..dims].copy_from_slice(&places[..dims]);
    Ok((DType::F32, ne))
}

/// In two dims the padding counts towards a mean, and in one it does not. A window that lies wholly
/// in the padding has a mean of 0, and the lowest f32 as its maximum.
fn pool(call: &Inputs, out: &Output, dims: usize) {
    let ([a], is_max) = (call.srcs.first(), call.params.choice("kind") == "max");
    let (window, images) = (window(call.params, dims, a.ne), a.all().items);
    out.elements(|[i0, i1, i2, i3]| {
        let plane = i2 + a.ne[2] * i3;
        let (place, image) =
            if dims == 1 { ([i0, 0, 0], i1 + a.ne[1] * plane) } else { ([i0, i1, 0], plane) };
        let values = || (0..window.len()).filter_map(|tap| window.read(&images, image, place, tap));
        if is_max {
            return values().fold(Approx::exact(f32::MIN.into()), Approx::max);
        }
        let count = if dims == 1 { values().count().max(1) } else { window.len() };
        values().map(|x| x / count as f64).sum()
    });
}
